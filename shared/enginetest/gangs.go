package enginetest

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ml/quintet/shared/scheduling"
)

func (s Subject) gangs() {
	DescribeTable("makes a gang that the scheduler's schema accepts whole", func(scheduler string) {
		r := s.Prepare()
		r.Options.PodGroups = scheduling.New(scheduler)
		r.Apply(s.Policy("cleanPodPolicy", "Running"))
		r.StartOperator()
		podGroup := Child(r, s.WorkerGang, r.Options.PodGroups.NewPodGroup())
		Expect(podGroup.Object).To(HaveKeyWithValue("spec", HaveKeyWithValue("minResources", HaveKeyWithValue("cpu", Not(BeEmpty())))))
		if scheduler == "volcano" {
			r.admit(podGroup)
		}
		_, worker0, _ := r.RunAll()
		Expect(worker0.Spec.SchedulerName).To(Equal(scheduler))
		Expect(worker0.Labels["scheduling.x-k8s.io/pod-group"] + worker0.Annotations["scheduling.k8s.io/group-name"]).To(Equal(s.WorkerGang))
		r.Settle()
		Expect(Child(r, s.WorkerGang, podGroup.DeepCopy()).Object["spec"]).To(Equal(podGroup.Object["spec"]))

		By("taking back the PodGroup and Services after their labels were removed")
		r.StopOperator()
		services := &corev1.ServiceList{}
		Expect(r.Names(services)).NotTo(BeEmpty())
		for _, child := range []client.Object{podGroup, &services.Items[0]} {
			Expect(r.env.Client.Patch(r.ctx, child, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":null}}`)))).To(Succeed())
		}
		r.StartOperator()
		for _, child := range []client.Object{podGroup, &services.Items[0]} {
			uid := child.GetUID()
			Eventually(func() map[string]string { return Child(r, child.GetName(), child).GetLabels() }).ShouldNot(BeEmpty())
			Expect(child.GetUID()).To(Equal(uid))
		}

		members := func() any { return Child(r, s.WorkerGang, podGroup).Object["spec"].(map[string]any)["minMember"] }
		before := members().(int64)
		r.Change(s.Role("Worker", "replicas", "3"))
		Eventually(members).Should(Equal(before + 1))
		r.Succeed()
		r.AwaitGone(s.WorkerGang, podGroup)
	}, Entry("Volcano", "volcano"), Entry("scheduler-plugins", "coscheduler"))

	It("sizes a partial gang by its pods of highest priority", func() {
		r := s.Prepare()
		r.Options.PodGroups = scheduling.New("coscheduler")
		Expect(r.env.Client.Create(r.ctx, &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: r.Namespace}, Value: 10})).To(Succeed())
		r.Apply(s.Policy("schedulingPolicy", "{minAvailable: 1}"), s.Role("Worker", "template.spec.priorityClassName", r.Namespace))
		r.StartOperator()
		_, worker0, _ := r.RunAll()
		Expect(Child(r, s.WorkerGang, r.Options.PodGroups.NewPodGroup()).Object["spec"]).To(
			HaveKeyWithValue("minResources", HaveKeyWithValue("cpu", worker0.Spec.Containers[0].Resources.Requests.Cpu().String())))
	})
}

// admit stands in for Volcano, whose PodGroups have no status subresource in some releases.
func (r *Run) admit(podGroup *unstructured.Unstructured) {
	GinkgoHelper()
	for _, write := range []func(*unstructured.Unstructured) error{
		func(u *unstructured.Unstructured) error { return r.env.Client.Update(r.ctx, u) },
		func(u *unstructured.Unstructured) error {
			return client.IgnoreNotFound(r.env.Client.Status().Update(r.ctx, u))
		},
	} {
		Expect(unstructured.SetNestedField(podGroup.Object, "Inqueue", "status", "phase")).To(Succeed())
		Expect(write(podGroup)).To(Succeed())
	}
}
