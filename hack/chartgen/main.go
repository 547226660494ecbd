// Command chartgen finishes a chart's generated files: it slims the CRDs and writes values.schema.json.
package main

import (
	"errors"
	"fmt"
	"os"

	"sigs.k8s.io/yaml"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: chartgen CHART_FOLDER")
		os.Exit(2)
	}
	if err := errors.Join(slimCRDs(os.Args[1]), writeValuesSchema(os.Args[1])); err != nil {
		fmt.Fprintln(os.Stderr, "chartgen:", err)
		os.Exit(1)
	}
}

type object = map[string]any

func readYAML(path string) (object, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var parsed object
	if err := yaml.Unmarshal(content, &parsed); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return parsed, nil
}
