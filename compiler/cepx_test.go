package compiler_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"slices"
	"strings"
	"testing"

	"cep/compiler"
	"cep/compiler/network"
)

const headerSize = 16

func version1(t testing.TB) []byte {
	t.Helper()
	file, err := os.ReadFile("testdata/version1.cepx")
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// sealed returns a file with the given body and a header that vouches for it.
func sealed(body []byte) []byte {
	file := []byte("CEPX\x01\x00\x00\x00")
	file = binary.LittleEndian.AppendUint32(file, uint32(len(body)))
	return append(binary.LittleEndian.AppendUint32(file, crc32.ChecksumIEEE(body)), body...)
}

func TestVersion1StillOpens(t *testing.T) {
	net, err := compiler.Load(version1(t))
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
	if !bytes.Equal(network.Encode(net.Program), version1(t)) {
		t.Error("it is encoded differently now, which needs a new version of the format")
	}
	if !bytes.Equal(mustOpen(t, "testdata/version1.cep").Cepx, version1(t)) {
		t.Error("its source compiles to other bytes now")
	}
}

func TestDamageIsRefusedInALine(t *testing.T) {
	file := version1(t)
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
	for name, spoil := range map[string]func(*network.Program){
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
	} {
		program, err := network.Decode(version1(t))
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
func loadBody(body []byte) bool {
	net, err := compiler.Load(sealed(body))
	return err == nil && makeClosures(net.Program) == nil
}

func TestEveryByteMayLie(t *testing.T) {
	body, loaded := version1(t)[headerSize:], 0
	for i := range body {
		for _, change := range []byte{1, 2, 0xfe} {
			body[i] += change
			if loadBody(body) {
				loaded++
			}
			body[i] -= change
		}
	}
	if loaded == 0 || loaded > 2*len(body) {
		t.Errorf("%d changes of %d bytes loaded; changed names should, and most others should not", loaded, len(body))
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(version1(f)[headerSize:])
	f.Fuzz(func(_ *testing.T, body []byte) { loadBody(body) })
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
