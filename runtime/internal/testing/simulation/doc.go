// Package simulation tests the cluster's state machines against a run on files. It has only tests.
//
// A seed gives a program, its deploys, an input and a schedule. Intakes, slots and the clock run on one goroutine
// and on virtual time, against a model of what the protocol assumes of Pulsar. The schedule delays and repeats their
// writes, crashes them, and freezes them until another has taken their place, whereupon they carry on as zombies.
// What is published must be exactly what a single thread gives, each result once.
//
//	go test ./runtime/internal/testing/simulation                      a few seconds of seeds
//	CEP_SIM_SEEDS=100000 go test ./runtime/internal/testing/simulation that many
//	CEP_SIM_SEED=42 go test -v ./runtime/internal/testing/simulation   that one, with its story
package simulation
