package arena

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"unsafe"
)

func TestBlocksKeepTheirContentsAndPagesGoBack(t *testing.T) {
	type block struct {
		ref      Ref
		contents []byte
	}
	var a Arena
	var live []block
	at := func(b block) []byte { return unsafe.Slice((*byte)(a.At(b.ref)), len(b.contents)) }
	r := rand.New(rand.NewPCG(1, 1))
	free := func() {
		i := r.IntN(len(live))
		if !bytes.Equal(at(live[i]), live[i].contents) {
			t.Fatalf("a block of %d bytes has changed", len(live[i].contents))
		}
		a.Free(live[i].ref)
		live[i], live = live[len(live)-1], live[:len(live)-1]
	}
	for step := range 60_000 {
		if len(live) > 0 && r.IntN(10) < 3+step/10_000%2*4 {
			free()
			continue
		}
		size := 1 + r.IntN(1<<r.IntN(15))
		ref, got := a.Alloc(size)
		b := block{ref, bytes.Repeat([]byte{byte(step)}, size)}
		if got != a.Size(ref) || got < size || got > size+size/4+unit {
			t.Fatalf("asked for %d bytes, and got %d", size, got)
		}
		copy(at(b), b.contents)
		live = append(live, b)
	}
	for len(live) > 0 {
		free()
	}
	if a.Pages() >= classes || len(a.spare) > fewSpares+classes {
		t.Errorf("%d pages and %d spare ones are left", a.Pages(), len(a.spare))
	}
}

func TestRoomAroundLongLivedBlocksIsUsedAgain(t *testing.T) {
	var a Arena
	for range 100 {
		var passing []Ref
		for i := range 10_000 {
			if ref, _ := a.Alloc(64); i%100 != 0 {
				passing = append(passing, ref)
			}
		}
		for _, ref := range passing {
			a.Free(ref)
		}
	}
	if enough := 20_000*64/pageBytes + 2; a.Pages() > enough {
		t.Errorf("%d pages are in use, where %d held the most that was ever live", a.Pages(), enough)
	}
}
