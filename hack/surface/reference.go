package main

import (
	"fmt"
	"strings"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// reference describes a nested type once, where it first appears.
func reference(crds []apiextensions.CustomResourceDefinition) string {
	var page strings.Builder
	page.WriteString("# API reference\n\nGenerated from the CRDs by `make generate`. `*` stands for any key of a map. `kubectl explain pod` describes the fields of Kubernetes' own types.\n")
	described := map[string]string{}
	for _, crd := range crds {
		version := crd.Spec.Versions[0]
		root := *version.Schema.OpenAPIV3Schema
		fmt.Fprintf(&page, "\n## %s\n\n`%s/%s`. %s\n\n| Field | Type | Description |\n|---|---|---|\n", crd.Spec.Names.Kind, crd.Spec.Group, version.Name, oneLine(root.Description))
		skipped := "\x00"
		walk("", root, func(path string, field schema, required bool) {
			if rest, isInside := strings.CutPrefix(path, skipped); isInside && strings.ContainsAny(rest[:1], ".[") {
				return
			}
			description, fingerprint := oneLine(field.Description), ""
			walk(".", field, func(inner string, field schema, _ bool) { fingerprint += inner + field.Description })
			if first := described[fingerprint]; first != "" && fingerprint != "" {
				description, skipped = description+" Its fields are those of "+first+".", path
			} else {
				described[fingerprint] = crd.Spec.Names.Kind + "'s `" + path + "`"
			}
			kind := typeOf(field)
			if required {
				kind += ", required"
			}
			if field.Default != nil {
				kind += ", default `" + string(field.Default.Raw) + "`"
			}
			fmt.Fprintf(&page, "| `%s` | %s | %s |\n", path, kind, strings.TrimSpace(description))
		})
	}
	return page.String()
}

func oneLine(text string) string {
	return strings.NewReplacer("|", `\|`, "<", "&lt;").Replace(strings.Join(strings.Fields(text), " "))
}
