package main

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
)

// writeValuesSchema joins the values that every chart has with those in the chart's schema.yaml.
func writeValuesSchema(chart string) error {
	schema, err := readYAML(filepath.Join(chart, "..", "quintet-common", "schema.yaml"))
	if err != nil {
		return err
	}
	own, err := readYAML(filepath.Join(chart, "schema.yaml"))
	if err != nil {
		return err
	}
	maps.Copy(schema["properties"].(object), own)
	content, err := json.MarshalIndent(schema, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(chart, "values.schema.json"), append(content, '\n'), 0o644)
}
