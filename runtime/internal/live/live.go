// Package live has the words that the live driver and its connectors share: a [Source] of pieces of input,
// and a [Destination] for results.
//
//	source ── pieces ──> driver ── results ──> journal ── outbox ──> destination
//	                       └────── entries ───────┘
//
// A connector knows its own medium and nothing of rules. What it must remember across a crash it spells as text,
// which is stored with what that text accounts for.
package live

// A UsageError blames what a command was given, and not what happened to it.
type UsageError string

func (e UsageError) Error() string { return string(e) }
