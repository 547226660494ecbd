package layout

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strconv"
)

const tritonConfig = "config.pbtxt"

func (m Model) arrangeForTriton(work *os.Root) (copies int32, err error) {
	source, err := m.numberedFolder(work, func(number int, _ string) bool { return number > 0 })
	if err != nil {
		return 0, err
	}
	folder := m.versionFolder()
	if err := work.Rename(source, folder); err != nil {
		return 0, err
	}
	if source != fetchedFolder {
		siblings, err := fs.ReadDir(work.FS(), fetchedFolder)
		for _, sibling := range siblings {
			if !sibling.IsDir() {
				err = errors.Join(err, work.Rename(path.Join(fetchedFolder, sibling.Name()), path.Join(arrangedFolder, sibling.Name())))
			}
		}
		if err != nil {
			return 0, err
		}
	}
	configPath := path.Join(arrangedFolder, tritonConfig)
	if exists(work, folder, tritonConfig) {
		if err := work.Rename(path.Join(folder, tritonConfig), configPath); err != nil {
			return 0, err
		}
	}
	config, err := readText(work, configPath)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	renamed, copies := rewriteTritonConfig(string(config), m.Name)
	return copies, errors.Join(work.RemoveAll(configPath), work.WriteFile(configPath, []byte(renamed), 0o644))
}

// textToken matches a comment, a string, a word or a bracket of protobuf's text format.
var textToken = regexp.MustCompile(`#.*|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[\w.+-]+|[{}<>]`)

// rewriteTritonConfig sets the model's name and keeps every other byte. It also counts the instances on CPUs.
func rewriteTritonConfig(config, name string) (rewritten string, copies int32) {
	rewritten = fmt.Sprintf("name: %q\n%s", name, config)
	var depth, instances int
	var previous, field, kind string
	for _, span := range textToken.FindAllStringIndex(config, -1) {
		token := config[span[0]:span[1]]
		inGroup := field == "instance_group" && depth == 1
		switch {
		case token[0] == '#':
			continue
		case token == "{" || token == "<":
			if depth++; depth == 1 {
				instances, kind = 1, ""
			}
		case token == "}" || token == ">":
			if depth--; inGroup && kind == "KIND_CPU" {
				copies += int32(instances)
			}
		case depth == 0 && previous == "name" && (token[0] == '"' || token[0] == '\''):
			rewritten = config[:span[0]] + strconv.Quote(name) + config[span[1]:]
		case depth == 0:
			field = token
		case inGroup && previous == "count":
			instances, _ = strconv.Atoi(token)
			instances = min(max(instances, 1), 1024)
		case inGroup && previous == "kind":
			kind = token
		}
		previous = token
	}
	if copies < 2 {
		return rewritten, 0
	}
	return rewritten, copies
}
