package artifact

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

const maxMetadataBytes = 4 << 20

// ParseMetadata reads an ormbfile or an artifact's config: YAML or JSON, with or without a byte order
// mark, with keys in any letter case.
func ParseMetadata(content []byte) (Metadata, error) {
	if len(content) > maxMetadataBytes {
		return Metadata{}, fmt.Errorf("it is larger than the limit of %d MiB", maxMetadataBytes>>20)
	}
	var metadata Metadata
	document, err := parseDocument(content)
	if err != nil || document == nil {
		return metadata, err
	}
	if document.Kind != yaml.MappingNode {
		return metadata, errors.New(`it must hold keys and values, such as "format: ONNX"`)
	}
	respell(document, reflect.TypeFor[Metadata]())
	if err := document.Decode(&metadata); err != nil {
		return Metadata{}, inPlainWords(err)
	}
	metadata.Format = strings.TrimSpace(metadata.Format)
	if metadata.Created, err = canonicalTime(metadata.Created); err != nil {
		return Metadata{}, err
	}
	if _, err := json.Marshal(metadata.Extra); err != nil {
		return Metadata{}, fmt.Errorf("a key that ormb doesn't define has a value that JSON can't hold: %w", err)
	}
	return metadata, nil
}

// spacing matches a line up to its value.
var spacing = regexp.MustCompile(`(?m)^[ \x{a0}-]*(\w+:[ \x{a0}]+)?`)

// parseDocument returns the only document of a text, or nil if there is none.
func parseDocument(content []byte) (*yaml.Node, error) {
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	// Some of JSON's escapes aren't YAML's.
	if tree := map[string]any(nil); json.Unmarshal(content, &tree) == nil && tree != nil {
		document := &yaml.Node{}
		return document, document.Encode(tree)
	}
	if bytes.HasPrefix(bytes.TrimSpace(content), []byte("```")) {
		return nil, errors.New("line 1: remove the Markdown fence (```) around it")
	}
	// Text from web pages has no-break spaces where YAML needs plain ones.
	content = spacing.ReplaceAllFunc(content, func(match []byte) []byte { return bytes.ReplaceAll(match, []byte("\u00a0"), []byte(" ")) })
	var only *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return only, nil
		case err != nil:
			return nil, inPlainWords(err)
		case len(document.Content) == 0 || document.Content[0].Tag == "!!null":
		case only != nil:
			return nil, fmt.Errorf("line %d: a second document starts here, and there must be only one", document.Line)
		default:
			only = document.Content[0]
		}
	}
}

var keySeparators = strings.NewReplacer("_", "", "-", "", " ", "", "\u00a0", "")

// respell gives the keys under a node the spelling of their fields, so that dtype reads as dType.
func respell(node *yaml.Node, target reflect.Type) {
	switch {
	case target.Kind() == reflect.Slice && node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			respell(item, target.Elem())
		}
	case target.Kind() == reflect.Map && node.Kind == yaml.MappingNode:
		for i := 1; i < len(node.Content); i += 2 {
			respell(node.Content[i], target.Elem())
		}
	case target.Kind() == reflect.Struct && node.Kind == yaml.MappingNode:
		for i := 0; i+1 < len(node.Content); i += 2 {
			key := node.Content[i]
			for field := range target.Fields() {
				name, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
				typed := keySeparators.Replace(key.Value)
				if name != "" && (strings.EqualFold(typed, name) || name == "size" && strings.EqualFold(typed, "shape")) {
					key.Value = name
					respell(node.Content[i+1], field.Type)
				}
			}
		}
	}
}

// UnmarshalYAML reads a list of whole numbers, in which null, None and ? stand for -1.
func (s *Shape) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.SequenceNode {
		return fmt.Errorf("line %d: size must be a list such as [-1, 3, 224, 224], not %q", node.Line, node.Value)
	}
	*s = make(Shape, len(node.Content))
	for i, item := range node.Content {
		if item.Alias != nil {
			item = item.Alias
		}
		size, err := strconv.ParseFloat(strings.TrimSpace(item.Value), 64)
		switch {
		case item.Tag == "!!null" || slices.Contains([]string{"none", "?"}, strings.ToLower(item.Value)):
			size = -1
		case err != nil || size < -1 || size != float64(int64(size)):
			return fmt.Errorf("line %d: size holds %q; write a whole number, or -1 for any size", item.Line, item.Value)
		}
		(*s)[i] = int64(size)
	}
	return nil
}

// UnmarshalYAML reads either shape.
func (m *Metrics) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.SequenceNode {
		respell(node, reflect.TypeOf(m.List))
		return node.Decode(&m.List)
	}
	respell(node, reflect.TypeOf(m.Groups))
	return node.Decode(&m.Groups)
}

func canonicalTime(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05", time.DateTime, time.DateOnly} {
		if parsed, err := time.Parse(layout, strings.TrimSpace(text)); err == nil && parsed.IsZero() {
			return "", nil
		} else if err == nil {
			return parsed.Format(time.RFC3339Nano), nil
		}
	}
	return "", fmt.Errorf("created is %q; write a time such as 2024-03-31T12:00:00Z", text)
}

var wrongType = regexp.MustCompile(`cannot unmarshal !!(\w+)(.*) into (\S+)`)

// inPlainWords takes Go's type names out of the YAML library's messages.
func inPlainWords(err error) error {
	text := wrongType.ReplaceAllStringFunc(err.Error(), func(match string) string {
		parts := wrongType.FindStringSubmatch(match)
		found := map[string]string{"seq": "a list", "map": "keys and values"}[parts[1]]
		if found == "" {
			found = strings.TrimSpace(parts[2])
		}
		wanted := map[string]string{"string": "text", "int": "a whole number"}[parts[3]]
		if strings.HasPrefix(parts[3], "[]") {
			wanted = "a list"
		} else if wanted == "" {
			wanted = "keys and values"
		}
		return fmt.Sprintf("expected %s, found %s", wanted, found)
	})
	text = strings.TrimPrefix(strings.TrimPrefix(text, "yaml: "), "unmarshal errors:\n  ")
	text = strings.ReplaceAll(text, "cannot start any token", "cannot start any token (YAML is indented with spaces, not tabs)")
	return errors.New(strings.ReplaceAll(text, "\n  ", "; "))
}
