// Package compiler turns .cep files into a network that can be run.
//
// There are four phases. The parser makes a tree of each file, and the checker one [network.Program] of them all,
// which is encoded as a .cepx file. Whoever runs it decodes that file and plans the network. Source is never run
// by a shorter way, so a program and its .cepx cannot differ.
package compiler

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"cep/compiler/internal/check"
	"cep/compiler/internal/plan"
	"cep/compiler/network"
	"cep/lang/diag"
	"cep/stdlib"
)

// Options adjust a compilation. The zero value suits most.
type Options struct {
	Library *stdlib.Library // the functions that the program may call; nil is the standard library
	Name    string          // the program's; by default that of the first file or folder
	Index   *Index          // if not nil, it is filled for an editor, even if there are mistakes
	Set     *Settings       // if not nil, the constants to replace
}

// Settings replace the values of constants, by name. Each is a literal of its constant's type, as a program would
// spell it. A string or a time may also stand without quotes.
type Settings map[string]string

// A SettingError refuses one of the [Settings].
type SettingError struct {
	Name    string
	Unknown bool // the program has no such constant; otherwise the value is to blame
	Cause   string
}

func (e *SettingError) Error() string { return e.Name + ": " + e.Cause }

// What the names in a program mean, for an editor.
type (
	// An Index holds every use of a name, and the scopes in which names are known.
	Index = check.Index
	// A Symbol is something that has a name.
	Symbol = check.Symbol
	// A Use is one occurrence of a name, its declaration included.
	Use = check.Use
	// A Scope is a span of text and the names that it adds. The zero span is the whole program.
	Scope = check.Scope
)

// Compile returns the .cepx file of the program at the given paths. Each is a .cep file, a folder that stands
// for those directly in it, or FOLDER/... for those at any depth.
//
// If the program has mistakes, the error is a [diag.List] of them and the warnings, in order.
// Any other error is a [SettingError], or a failure to read one of the paths.
func Compile(fsys fs.FS, paths []string, o Options) (cepx []byte, warnings diag.List, err error) {
	return compile(&loader{fsys: fsys}, paths, o)
}

func compile(sources *loader, paths []string, o Options) (cepx []byte, warnings diag.List, err error) {
	if err := sources.loadAll(paths); err != nil {
		return nil, nil, err
	}
	if o.Index == nil { // an editor only guesses that a folder is the program
		sources.warnOfLeftOut()
	}
	var refused []error
	program, diags := check.Program(sources.files, check.Config{
		Library:  cmp.Or(o.Library, stdlib.Standard()),
		ReadFile: sources.readTable,
		Partial:  sources.diags.HasErrors(),
		LostFile: sources.lostFile,
		Index:    o.Index,
		Settings: *cmp.Or(o.Set, new(Settings)),
		Refuse:   func(r check.Refusal) { refused = append(refused, (*SettingError)(&r)) },
	})
	diags = append(sources.diags, diags...).Sorted()
	if err := diags.Err(); err != nil {
		return nil, nil, err
	}
	if refused != nil {
		return nil, nil, refused[0]
	}
	program.Name = cmp.Or(o.Name, programName(sources.fsys, paths[0]))
	return network.Encode(program), diags, nil
}

// Load decodes a .cepx file and plans how to run it.
func Load(cepx []byte) (*network.Network, error) {
	program, err := network.Decode(cepx)
	if err != nil {
		return nil, err
	}
	return plan.Build(program), nil
}

// A Program is compiled and loaded.
type Program struct {
	Cepx     []byte
	Network  *network.Network
	Warnings diag.List
}

// Open returns the program at a path of the operating system: one that [Compile] takes, or a .cepx file.
// Its errors are those of [Compile] and [Load].
func Open(name string, o Options) (*Program, error) {
	if !strings.EqualFold(path.Ext(name), compiledExtension) {
		return compileAndLoad(OS, name, o)
	}
	if o.Set != nil && len(*o.Set) > 0 {
		first := slices.Min(slices.Collect(maps.Keys(*o.Set)))
		return nil, &SettingError{Name: first, Cause: name + " is already compiled, with its constants; give its .cep files"}
	}
	cepx, err := readAtMost(OS, name, maxCompiledBytes)
	if err != nil {
		return nil, err
	}
	net, err := Load(cepx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &Program{Cepx: cepx, Network: net}, nil
}

// CompileText returns the program whose whole source is text. Messages call it name. It can import nothing.
func CompileText(name, text string, o Options) (*Program, error) {
	if !fs.ValidPath(name) || name == "." {
		return nil, errors.New("the name of a program's text must be a plain file name, such as rules.cep")
	}
	return compileAndLoad(fstest.MapFS{name: {Data: []byte(text)}}, name, o)
}

func compileAndLoad(fsys fs.FS, name string, o Options) (*Program, error) {
	sources := &loader{fsys: fsys}
	cepx, warnings, err := compile(sources, []string{name}, o)
	if err != nil {
		return nil, err
	}
	net, err := Load(cepx)
	if err != nil {
		return nil, err
	}
	net.Texts = ruleTexts(net.Program, sources.files)
	return &Program{Cepx: cepx, Network: net, Warnings: warnings}, nil
}
