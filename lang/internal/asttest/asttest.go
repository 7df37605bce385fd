// Package asttest holds what the tests of the parser and the formatter share.
package asttest

import (
	_ "embed"
	"fmt"
	"reflect"
	"strings"

	"cep/lang/ast"
	"cep/lang/diag"
)

// Everything uses every construct of the grammar, in the standard layout. It parses, and means nothing.
//
//go:embed everything.txt
var Everything string

// Dump prints nodes without their spans and absent parts, so that trees can be compared.
func Dump(nodes any) string { return dump(reflect.ValueOf(nodes)) }

func dump(v reflect.Value) string {
	switch n := v.Interface().(type) {
	case *ast.Name:
		return n.Text
	case *ast.Number:
		return n.Text
	case *ast.Text:
		return fmt.Sprintf("%q", n.Value)
	}
	var parts []string
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return dump(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, dump(v.Index(i)))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case reflect.Struct:
		parts = append(parts, v.Type().Name())
		for field, part := range v.Fields() {
			if field.Type != reflect.TypeFor[diag.Span]() && !part.IsZero() {
				parts = append(parts, field.Name+"="+dump(part))
			}
		}
		return "(" + strings.Join(parts, " ") + ")"
	default:
		return fmt.Sprint(v.Interface())
	}
}
