//go:build e2e

package training_test

import (
	"regexp"
	"strconv"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quintet-ml/quintet/test/e2e/harness"
)

func TestTraining(t *testing.T) { harness.Run(t, "Training jobs on real pods") }

var (
	operator *harness.Release
	ns       *harness.Namespace
)

var _ = BeforeSuite(func() {
	harness.LoadImages("training-operator", "example-pytorch", "example-tensorflow")
	operator = harness.InstallChart("training-operator")
})

var _ = BeforeEach(func() { ns = harness.NewNamespace("training") })

func logOf(pod string) string {
	GinkgoHelper()
	text, err := ns.Logs("pod/" + pod)()
	Expect(err).NotTo(HaveOccurred())
	return text
}

// figures returns each number that follows the word in a pod's log.
func figures(pod, word string) (found []float64) {
	GinkgoHelper()
	for _, match := range regexp.MustCompile(`\b`+word+` (\d+(?:\.\d+)?)`).FindAllStringSubmatch(logOf(pod), -1) {
		figure, _ := strconv.ParseFloat(match[1], 64)
		found = append(found, figure)
	}
	Expect(found).NotTo(BeEmpty(), "the log of %s has no %s", pod, word)
	return found
}

// expectOneTrainedModel checks that the pods, which saw different data, ended with the same accurate model.
func expectOneTrainedModel(pods ...string) {
	GinkgoHelper()
	for _, pod := range pods {
		Eventually(ns.Logs("pod/" + pod)).Should(ContainSubstring("accuracy"))
		Expect(figures(pod, "accuracy")).To(HaveEach(BeNumerically(">", 0.9)))
		Expect(figures(pod, "weights")).To(Equal(figures(pods[0], "weights")))
	}
}

func expectFallingLoss(pod string) {
	GinkgoHelper()
	losses := figures(pod, "loss")
	Expect(losses[len(losses)-1]).To(BeNumerically("<", losses[0]/2))
}
