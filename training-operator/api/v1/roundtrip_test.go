package v1_test

import (
	"bytes"
	"encoding/json"
	"testing"

	kubeflow "github.com/kubeflow/training-operator/pkg/apis/kubeflow.org/v1"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/randfill"

	v1 "github.com/quintet-ml/quintet/training-operator/api/v1"
)

// Every field of Kubeflow's own types, filled at random, must come back from ours.
func TestKubeflowsTypesSurviveOurs(t *testing.T) {
	for seed := range int64(50) {
		roundTrip[kubeflow.PyTorchJob, v1.PyTorchJob](NewWithT(t), seed)
		roundTrip[kubeflow.TFJob, v1.TFJob](NewWithT(t), seed)
	}
}

func roundTrip[Theirs, Ours any](g Gomega, seed int64) {
	var original, returned Theirs
	var ours Ours
	randfill.NewWithSeed(seed).NilChance(0).NumElements(1, 2).Funcs(
		func(s *string, c randfill.Continue) { *s = "text" + c.String(5) },
		func(s *kubeflow.CleanPodPolicy, _ randfill.Continue) { *s = kubeflow.CleanPodPolicyAll },
		func(s *kubeflow.SuccessPolicy, _ randfill.Continue) { *s = kubeflow.SuccessPolicyAllWorkers },
		func(q *resource.Quantity, c randfill.Continue) {
			*q = *resource.NewQuantity(c.Int63n(1000), resource.DecimalSI)
		},
		func(t *metav1.Time, c randfill.Continue) { *t = metav1.Unix(c.Int63n(2e9), 0) },
		// These two are the same Go types on both sides.
		func(m *metav1.ObjectMeta, _ randfill.Continue) { m.Name = "job" },
		func(p *corev1.PodTemplateSpec, _ randfill.Continue) {
			p.Spec.Containers = []corev1.Container{{Name: "main"}}
		},
	).Fill(&original)

	encoded, err := json.Marshal(original)
	g.Expect(err).NotTo(HaveOccurred())
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.DisallowUnknownFields()
	g.Expect(decoder.Decode(&ours)).To(Succeed())
	again, err := json.Marshal(ours)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(json.Unmarshal(again, &returned)).To(Succeed())
	g.Expect(equality.Semantic.DeepEqual(original, returned)).To(BeTrue(), "seed %d:\n%s\nbecame\n%s", seed, encoded, again)
}
