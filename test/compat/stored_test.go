package compat_test

import (
	"context"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ml/quintet/shared/testenv"
)

func TestCompatibility(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Compatibility")
}

var _ = It("Today's CRDs take every object that a release has stored, and give it back whole", func(ctx context.Context) {
	crds, err := filepath.Glob(testenv.RepoPath("charts", "*", "generated", "crds", "*.yaml"))
	Expect(err).NotTo(HaveOccurred())
	env := testenv.Start(testenv.Options{CRDPaths: crds})
	releases, err := filepath.Glob("stored/*.yaml")
	Expect(err).NotTo(HaveOccurred())

	kinds := map[string]bool{}
	for _, file := range releases {
		namespace := env.NewNamespace(ctx)
		for _, stored := range testenv.ReadManifests(file) {
			By(file + ": " + stored.GetKind() + " " + stored.GetName())
			kinds[stored.GetKind()] = true
			object := stored.DeepCopy()
			Expect(env.CreateStrictly(ctx, namespace, object)).To(Succeed())
			if status, has := stored.Object["status"]; has {
				object.Object["status"] = status
				Expect(env.Client.Status().Update(ctx, object, client.FieldValidation("Strict"))).To(Succeed())
			}
			for _, part := range []string{"spec", "status"} {
				if stored.Object[part] != nil {
					Expect(object.Object[part]).To(Equal(stored.Object[part]))
				}
			}
		}
	}
	Expect(kinds).To(HaveLen(len(crds)), "each kind needs a stored object")
})
