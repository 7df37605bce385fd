package compiler_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"strings"
	"testing"

	"cep/compiler"
	"cep/compiler/network"
	"cep/lang/value"
)

const headerSize = 16

var versions = []uint32{1, 2}

func fixture(t testing.TB, version uint32) []byte {
	t.Helper()
	file, err := os.ReadFile(fmt.Sprintf("testdata/version%d.cepx", version))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// sealed returns a file with the given body and a header that vouches for it.
func sealed(body []byte, version uint32) []byte {
	file := binary.LittleEndian.AppendUint32([]byte("CEPX"), version)
	file = binary.LittleEndian.AppendUint32(file, uint32(len(body)))
	return append(binary.LittleEndian.AppendUint32(file, crc32.ChecksumIEEE(body)), body...)
}

func TestVersion1StillOpens(t *testing.T) {
	net, err := compiler.Load(fixture(t, 1))
	if err != nil {
		t.Fatal(err)
	}
	probe := net.Rules[0]
	if got := show(probe.Sources[2].Filter); probe.Name != "probe" || got != "(> this.amount prev:Pay.amount)" {
		t.Errorf("the first rule is %s, with the filter %s", probe.Name, got)
	}
	if city := net.Tables[1].Rows[1].Field(1).Str(); city != "Turin" || net.Rules[3].When.For != 10e9 {
		t.Errorf("got %s and %+v", city, net.Rules[3].When)
	}
	if !bytes.Equal(network.Encode(net.Program), fixture(t, 1)) {
		t.Error("it is encoded differently now, which needs a new version of the format")
	}
	if !bytes.Equal(mustOpen(t, "testdata/version1.cep").Cepx, fixture(t, 1)) {
		t.Error("its source compiles to other bytes now")
	}
}

// A test in runtime/replay runs it, and writes it if it is absent.
func TestVersion2StillOpens(t *testing.T) {
	program, err := network.Decode(fixture(t, 2))
	if err != nil {
		t.Fatal(err)
	}
	if program.Version = 0; !bytes.Equal(network.Encode(program), fixture(t, 2)) {
		t.Error("it is encoded differently now, which needs a new version of the format")
	}
	if !bytes.Equal(mustOpen(t, "testdata/version2.cep").Cepx, fixture(t, 2)) {
		t.Error("its source compiles to other bytes now")
	}
	if _, err := compiler.Load(sealed(fixture(t, 2)[headerSize:], 1)); !errors.Is(err, network.ErrDamaged) {
		t.Errorf("as version 1, it gives %v", err)
	}
}

func TestDamageIsRefusedInALine(t *testing.T) {
	file := fixture(t, 1)
	refused := func(what string, at int, damaged []byte) {
		if _, err := compiler.Load(damaged); !errors.Is(err, network.ErrDamaged) || strings.Contains(err.Error(), "\n") {
			t.Fatalf("%s at byte %d: %v", what, at, err)
		}
	}
	for i := range file {
		refused("cut", i, file[:i])
		flipped := bytes.Clone(file)
		flipped[i] ^= 0x10
		if isVersion := i >= 4 && i < 8; !isVersion {
			refused("flipped", i, flipped)
		} else if _, err := compiler.Load(flipped); err == nil || !strings.Contains(err.Error(), "format version") {
			t.Fatalf("another version gives %v", err)
		}
	}
	refused("extended", len(file), append(file, 0))
}

func TestUnsoundProgramsAreRefused(t *testing.T) {
	filter := func(p *network.Program) *network.Expr { return p.Rules[0].Sources[2].Filter }
	expectRefusals(t, 1, map[string]func(*network.Program){
		"a time that is a string":  func(p *network.Program) { p.Types[0].Time = 0 },
		"an unknown type":          func(p *network.Program) { p.Channels[0].Types[0] = 99 },
		"a key of another type":    func(p *network.Program) { p.Rules[0].Sources[0].Key[0] = 1 },
		"a source in two steps":    func(p *network.Program) { p.Rules[0].Sequence.Unless[0] = 0 },
		"an empty window":          func(p *network.Program) { p.Rules[1].Sources[0].Window.Size = 0 },
		"a hop of nothing":         func(p *network.Program) { p.Rules[2].Sources[0].Window.Step = 0 },
		"too few operands":         func(p *network.Program) { filter(p).Args = filter(p).Args[:1] },
		"a field that is not":      func(p *network.Program) { filter(p).Args[0].Index = 99 },
		"a field of another type":  func(p *network.Program) { filter(p).Args[0].Index = 0 },
		"an event outside a rule":  func(p *network.Program) { p.Funcs[0].Body = filter(p) },
		"a row of another type":    func(p *network.Program) { p.Tables[1].Type = 1 },
		"an emit with no fields":   func(p *network.Program) { p.Rules[0].Actions[0].Fields = nil },
		"a state of another key":   func(p *network.Program) { p.States[0].Key = nil },
		"a rule that feeds itself": func(p *network.Program) { p.Rules[3].When.Clear = p.Rules[0].Sequence.Timeout },
		"too many emits": func(p *network.Program) {
			p.Rules[0].Actions = slices.Repeat(p.Rules[0].Actions[:1], network.MaxCascade+1)
		},
		"a function that recurses": func(p *network.Program) { p.Funcs[0].Body.Op = network.OpApply },
	})
}

func TestUnsoundPartsOfVersion2AreRefused(t *testing.T) {
	sum := func(p *network.Program) *network.Expr { return p.Funcs[0].Body }
	loop := func(p *network.Program) *network.Expr { return sum(p).Args[0] }
	each := func(p *network.Program) *network.Action { return &p.Rules[1].Actions[0] }
	find := func(p *network.Program, rule int, wanted func(*network.Expr) bool) (found *network.Expr) {
		p.Rules[rule].Walk(func(e *network.Expr) {
			if found == nil && wanted(e) {
				found = e
			}
		})
		return found
	}
	first := func(p *network.Program, op network.Op) *network.Expr {
		return find(p, 1, func(e *network.Expr) bool { return e.Op == op })
	}
	expectRefusals(t, 2, map[string]func(*network.Program){
		"an unknown format":          func(p *network.Program) { p.Channels[0].Format = "xml" },
		"a passive output":           func(p *network.Program) { p.Channels[3].Passive = true },
		"a cell with no pattern":     func(p *network.Program) { p.Types[0].Pattern = "" },
		"a required lenient field":   func(p *network.Program) { p.Types[1].Fields[0].Lenient = true },
		"a json as a key":            func(p *network.Program) { p.Types[1].Key = []int{5} },
		"a network of two parts":     func(p *network.Program) { p.Tables[0].Key = []int{0, 1} },
		"the rows of a live table":   func(p *network.Program) { p.Tables[0].Fixed, p.Tables[0].Rows = false, nil },
		"a meta that is no object":   func(p *network.Program) { p.Rules[0].Meta = "[]" },
		"a meta that is no JSON":     func(p *network.Program) { p.Rules[0].Meta = `{"a":1},"rule":{}` },
		"a string for a json":        func(p *network.Program) { p.States[0].Initial = value.OfString("{") },
		"an unknown aggregate":       func(p *network.Program) { sum(p).Name = "product" },
		"a window's edge of values":  func(p *network.Program) { sum(p).Name = "window_end" },
		"a for outside an aggregate": func(p *network.Program) { p.Funcs[0].Body = loop(p) },
		"a for with no variable":     func(p *network.Program) { loop(p).Index = 0 },
		"a for with no value":        func(p *network.Program) { loop(p).Args = loop(p).Args[:2] },
		"a for through a bool":       func(p *network.Program) { loop(p).Args[0] = loop(p).Args[1] },
		"a variable outside its for": func(p *network.Program) { p.Funcs[0].Body = loop(p).Args[2] },
		"a variable that is not":     func(p *network.Program) { first(p, network.OpVar).Index = 2 },
		"an each that also emits":    func(p *network.Program) { each(p).Type = 0 },
		"an each with no for":        func(p *network.Program) { each(p).Each = each(p).Each.Args[1] },
		"a body outside its each":    func(p *network.Program) { *each(p) = each(p).Body[0] },
		"the whole of nothing":       func(p *network.Program) { first(p, network.OpWhole).Args = nil },
		"the order of one":           func(p *network.Program) { e := first(p, network.OpOrder); e.Args = e.Args[:1] },
		"events as a value": func(p *network.Program) {
			p.Rules[0].Clauses[0] = network.Clause{Name: "all", Expr: find(p, 0, (*network.Expr).ListsEvents)}
		},
	})
}

func expectRefusals(t *testing.T, version uint32, spoilers map[string]func(*network.Program)) {
	t.Helper()
	for name, spoil := range spoilers {
		program, err := network.Decode(fixture(t, version))
		if err != nil {
			t.Fatal(err)
		}
		spoil(program)
		if _, err := network.Decode(network.Encode(program)); !errors.Is(err, network.ErrDamaged) {
			t.Errorf("%s gives %v", name, err)
		}
	}
}

// loadBody takes a body as far as this package can. It may be refused, but nothing may panic.
func loadBody(body []byte, version uint32) bool {
	net, err := compiler.Load(sealed(body, version))
	return err == nil && makeClosures(net.Program) == nil
}

func TestEveryByteMayLie(t *testing.T) {
	for _, version := range versions {
		body, loaded := fixture(t, version)[headerSize:], 0
		for i := range body {
			for _, change := range []byte{1, 2, 0xfe} {
				body[i] += change
				if loadBody(body, version) {
					loaded++
				}
				body[i] -= change
			}
		}
		if loaded == 0 || loaded > 2*len(body) {
			t.Errorf("version %d: %d changes of %d bytes loaded; changed names should, and most others should not", version, loaded, len(body))
		}
	}
}

func FuzzLoad(f *testing.F) {
	for _, version := range versions {
		f.Add(fixture(f, version)[headerSize:], version)
	}
	f.Fuzz(func(_ *testing.T, body []byte, version uint32) { loadBody(body, version) })
}

// FuzzCompile checks that whatever compiles also loads, and has no expression that the evaluator refuses.
func FuzzCompile(f *testing.F) {
	for _, name := range validPrograms(f) {
		text, err := os.ReadFile(name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text))
	}
	f.Fuzz(func(t *testing.T, text string) { checkSound(t, text) })
}
