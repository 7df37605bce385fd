package console

import (
	"context"
	"net/http"

	"cep/compiler/network"
	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/engine/inspect"
	"cep/runtime/internal/live"
)

// A Subject is what a console shows: a server, or a cluster as one of its nodes sees it. It serves any number of goroutines.
//
// Results and rejected rows are numbered, and a later one has a higher number. A node numbers those that it has heard of.
// The console filters them, and ends a visit when it has enough or has looked far enough.
type Subject interface {
	// Self describes this process, and Cluster all of them.
	Self() status.Node
	Cluster() status.Cluster
	// Program returns the one that runs, or nil if that is not known yet. It is the same for as long as that runs.
	Program() *network.Network

	// Results visits those with a number below before, newest first, until visit returns false.
	// Of each the console reads Seq, Rule, Key and Line.
	Results(ctx context.Context, before uint64, visit func(live.Result) bool) error
	// Rejected does the same for rejected rows. A line is that of a codec.Rejection.
	Rejected(ctx context.Context, before uint64, visit func(seq uint64, line []byte) bool) error
	// Inspect reports what is kept for a key. A report may come with an error, if it lacks some slots.
	Inspect(ctx context.Context, q inspect.Question) (*inspect.Report, error)
}

// Options say what a console may show.
type Options struct {
	// Withheld returns why a request may see no events, results, state or source, and which flag would allow it.
	// It returns "" if the request may see them. Nil withholds nothing.
	Withheld func(*http.Request) string
	// Recompile returns the program as the process's own files now have it, for the texts of its rules. It may be nil.
	Recompile func() (*network.Network, error)
}
