package main

import (
	"fmt"
	"go/types"
	"regexp"
	"strings"

	"golang.org/x/tools/go/packages"
)

const modulePath = "github.com/quintet-ml/quintet/"

var importable = regexp.MustCompile(`^` + regexp.QuoteMeta(modulePath) + `(shared|\w+-operator)/`)

func goFacts() ([]string, error) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, "work")
	var facts []string
	for _, p := range loaded {
		if !importable.MatchString(p.PkgPath) || strings.Contains(p.PkgPath+"/", "/internal/") || p.Name == "main" {
			continue
		}
		if len(p.Errors) > 0 {
			return nil, p.Errors[0]
		}
		for _, name := range p.Types.Scope().Names() {
			if object := p.Types.Scope().Lookup(name); object.Exported() {
				facts = append(facts, objectFacts(strings.TrimPrefix(p.PkgPath, modulePath)+"."+name, object)...)
			}
		}
	}
	return facts, err
}

func objectFacts(name string, object types.Object) []string {
	switch object := object.(type) {
	case *types.Const:
		return []string{name + " = " + object.Val().ExactString()}
	case *types.TypeName:
		return typeFacts(name, object.Type())
	}
	return []string{name + " " + text(object.Type())}
}

// typeFacts puts an interface on one line, since a new method breaks those who implement it.
func typeFacts(name string, t types.Type) []string {
	fields, isStruct := t.Underlying().(*types.Struct)
	facts := []string{name + " " + text(t.Underlying())}
	if isStruct {
		facts[0] = name + " struct"
		for field := range fields.Fields() {
			if field.Exported() {
				facts = append(facts, fmt.Sprintf("%s.%s %s", name, field.Name(), text(field.Type())))
			}
		}
	}
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if own := len(method.Index()) == 1; own && method.Obj().Exported() && !strings.HasPrefix(method.Obj().Name(), "DeepCopy") {
			facts = append(facts, fmt.Sprintf("%s.%s %s", name, method.Obj().Name(), text(method.Obj().Type())))
		}
	}
	return facts
}

// text leaves out the names of a function's parameters, which callers don't depend on.
func text(t types.Type) string {
	signature, isFunction := t.(*types.Signature)
	if !isFunction {
		return types.TypeString(t, (*types.Package).Name)
	}
	list := func(tuple *types.Tuple) string {
		var parts []string
		for variable := range tuple.Variables() {
			parts = append(parts, text(variable.Type()))
		}
		return strings.Join(parts, ", ")
	}
	variadic := ""
	if signature.Variadic() {
		variadic = "..."
	}
	return strings.TrimSuffix(fmt.Sprintf("func(%s%s) (%s)", list(signature.Params()), variadic, list(signature.Results())), " ()")
}
