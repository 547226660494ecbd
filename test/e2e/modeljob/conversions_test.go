//go:build e2e

package modeljob_test

import (
	"fmt"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quintet-ml/quintet/test/e2e/harness"
)

var _ = Describe("A conversion", harness.Slow, func() {
	var t team
	BeforeEach(func() {
		harness.LoadImages("modeljob-tensorflow", "modeljob-caffe2")
		t = newTeam()
	})
	convert := func(name, source, from, to, more string) string {
		GinkgoHelper()
		t.run(name, "model: TEAM/"+source, "desiredTag: TEAM/"+name, withLogin, fmt.Sprintf("conversion: {mmdnn: {from: %s, to: %s}, %s}", from, to, more))
		return t.end(name)
	}
	signature := func(name string) string {
		return t.Get("modeljob/"+name, "{.status.signature.inputs} -> {.status.signature.outputs}")
	}
	difference := func(name string) (float64, error) {
		return strconv.ParseFloat(t.Get("modeljob/"+name, "{.status.difference}"), 64)
	}
	const (
		stack  = "digit float32[-1,12,12,1] -> classes float32[-1,10]"
		towers = "image float32[-1,20,18,3], words int32[-1,-1] -> classes float32[-1,3], mask float32[-1,11,11,1]"
	)

	DescribeTable("gives the same outputs", func(model, from, to, inputs, want string) {
		t.push(sample(model), "source", "")
		Expect(convert("result", "source", from, to, inputs)).To(HavePrefix("Completed"))
		Expect(signature("result")).To(Equal(want))
		Expect(difference("result")).To(BeNumerically("<", 1e-4))
	},
		Entry("from Keras 2's H5", "h5-keras2-towers", "H5", "SavedModel", "", towers),
		Entry("from Keras 3's H5", "h5-keras3-stack", "H5", "SavedModel", "", stack),
		Entry("from a .keras file", "keras-towers", "Keras", "SavedModel", "", towers),
		Entry("from Caffe2", "netdef", "NetDef", "ONNX", "inputs: [{name: data, size: [-1, 1, 12, 12]}]", "data float32[-1,1,12,12] -> softmax float32[-1,10]"),
		Entry("from scikit-learn", "sklearn", "SKLearn", "ONNX", "", "input float32[-1,4] -> label int64[-1], probabilities float32[-1,3]"),
		Entry("from XGBoost", "xgboost-ubj", "XGBoost", "ONNX", "", "input float32[-1,4] -> label int64[-1], probabilities float32[-1,2]"),
	)

	It("from Caffe gives a NetDef whose stored signature takes it on to ONNX", func() {
		t.push(sample("caffe"), "source", "")
		Expect(convert("netdef", "source", "CaffeModel", "NetDef", "")).To(HavePrefix("Completed"))
		Expect(convert("onnx", "netdef", "NetDef", "ONNX", "")).To(HavePrefix("Completed"))
		for _, name := range []string{"netdef", "onnx"} {
			Expect(signature(name)).To(Equal("data float32[1,3,16,16] -> mask float32[1,2,6,6], prob float32[1,5]"))
			Expect(difference(name)).To(BeNumerically("<", 1e-4))
		}
	})

	It("from MXNet asks for the inputs, and says that it is unchecked", func() {
		t.push(sample("mxnet"), "source", "")
		Expect(convert("blind", "source", "MXNETParams", "ONNX", "")).To(MatchRegexp(`^InputsUnknown: .*"?data"?.*spec.conversion.inputs`))
		Expect(convert("result", "source", "MXNETParams", "ONNX", "inputs: [{name: data, size: [1, 3, 34, 34]}]")).To(MatchRegexp("^Completed: .*not compared"))
		Expect(signature("result")).To(ContainSubstring("softmax_output float32[1,5]"))
		Expect(t.Get("modeljob/result", "{.status.difference}")).To(Equal("unchecked"))
	})

	It("fails past its tolerance", func() {
		t.push(sample("torchscript-vision"), "source", "signature: {inputs: [{name: data, size: [-1, 3, 38, 38]}]}")
		Expect(convert("strict", "source", "TorchScript", "ONNX", "tolerance: 0")).To(HavePrefix("OutputsDiffer"))
		Expect(difference("strict")).To(BeNumerically(">", 0))
	})
})
