package driver

import "cep/runtime/internal/engine"

// NoteSetOffs says whether the engine is to keep them. If so, [Options.Output] must take them.
func (d *Driver) NoteSetOffs(on bool) { d.engine.NoteSetOffs(on) }

// TakeSetOffs returns what the last run has made due within its own instant, and why, in order.
func (d *Driver) TakeSetOffs() []engine.SetOff { return d.engine.TakeSetOffs() }
