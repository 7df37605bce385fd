package state

import (
	"cmp"

	"cep/compiler/network"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/statefile"
	"cep/stdlib"
)

// Compare lists what a deploy of one program over another would lose, as `cep deploy` does. It has no state to look at,
// so every part counts as holding something. If none is reset or dropped, it neither lists nor asks.
func Compare(old, next *network.Network, edits Edits) error {
	before, errBefore := engine.Load(old, stdlib.Standard())
	after, errAfter := engine.Load(next, stdlib.Standard())
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return err
	}
	edit, err := engine.NewEdit(before, after, engine.EditOptions{Reset: edits.Reset, InPlace: true})
	if err != nil {
		return UsageError{err}
	}
	return statefile.Edits(edits).Review(edit.Changes, nil)
}
