// Package format knows the model formats: their names, frameworks, files and conversions.
package format

import (
	"fmt"
	"slices"
	"strings"
)

// Format is a model format in its usual spelling.
type Format string

// The formats.
const (
	SavedModel  Format = "SavedModel"
	GraphDef    Format = "GraphDef"
	ONNX        Format = "ONNX"
	H5          Format = "H5"
	Keras       Format = "Keras"
	PMML        Format = "PMML"
	CaffeModel  Format = "CaffeModel"
	NetDef      Format = "NetDef"
	MXNetParams Format = "MXNetParams"
	TorchScript Format = "TorchScript"
	Safetensors Format = "Safetensors"
	GGUF        Format = "GGUF"
	TensorRT    Format = "TensorRT"
	SKLearn     Format = "SKLearn"
	XGBoost     Format = "XGBoost"
	MLflow      Format = "MLflow"
	MLlib       Format = "MLlib"
	Pickle      Format = "Pickle"
	Others      Format = "Others"
)

// All lists the formats in the order in which files are matched to them: those that wrap others come first.
var All = []Format{
	MLflow, SavedModel, NetDef, CaffeModel, MXNetParams, ONNX, GraphDef, H5, Keras, PMML, Safetensors, GGUF,
	TorchScript, TensorRT, SKLearn, XGBoost, MLlib, Pickle, Others,
}

var frameworks = map[Format]string{
	SavedModel: "TensorFlow", GraphDef: "TensorFlow", ONNX: "ONNX", H5: "Keras", Keras: "Keras", PMML: "PMML",
	CaffeModel: "Caffe", NetDef: "Caffe2", MXNetParams: "MXNet", TorchScript: "PyTorch", TensorRT: "TensorRT",
}

// Parse reads a format's name in any letter case.
func Parse(name string) (Format, error) {
	names := make([]string, len(All))
	for i, known := range All {
		if names[i] = string(known); strings.EqualFold(strings.TrimSpace(name), names[i]) {
			return known, nil
		}
	}
	slices.Sort(names)
	return "", fmt.Errorf("unknown format %q; the formats are %s", name, strings.Join(names, ", "))
}

// Framework is empty for a format that Klever maps to none.
func (f Format) Framework() string { return frameworks[f] }

// Lower is the spelling in ConfigMap keys and in EXTRACTOR.
func (f Format) Lower() string { return strings.ToLower(string(f)) }

// Conversion is a supported pair of formats, and the converter image that handles it.
type Conversion struct {
	From, To  Format
	Converter string
}

// Conversions lists every supported pair.
var Conversions = []Conversion{
	{H5, SavedModel, "tensorflow"},
	{Keras, SavedModel, "tensorflow"},
	{CaffeModel, NetDef, "caffe2"},
	{NetDef, ONNX, "caffe2"},
	{MXNetParams, ONNX, "pytorch"},
	{TorchScript, ONNX, "pytorch"},
	{SKLearn, ONNX, "pytorch"},
	{XGBoost, ONNX, "pytorch"},
}

// FindConversion reads a pair in any letter case, and refuses an unsupported one with the list of the others.
func FindConversion(from, to string) (Conversion, error) {
	source, _ := Parse(from)
	target, _ := Parse(to)
	var pairs []string
	for _, known := range Conversions {
		if known.From == source && known.To == target {
			return known, nil
		}
		pairs = append(pairs, fmt.Sprintf("%s to %s", known.From, known.To))
	}
	return Conversion{}, fmt.Errorf("can't convert %q to %q; the supported conversions are %s", from, to, strings.Join(pairs, ", "))
}
