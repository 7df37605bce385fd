// Package simulation tests the cluster against a run on files. It has only tests.
//
// A seed gives a program, its deploys, an input and a schedule. Some nodes run package worker, which is the code that
// a real node runs, one task at a time and on virtual time, against a model of what the protocol assumes of Pulsar.
// The schedule delays, repeats and fails their writes, moves their seats, crashes them, and freezes them until others
// have taken their place, whereupon they carry on as zombies. What is published must be exactly what a single thread
// gives, each result once.
//
//	go test ./runtime/internal/testing/simulation                      a few seconds of seeds
//	CEP_SIM_SEEDS=100000 go test ./runtime/internal/testing/simulation that many, or a range such as 50000-99999
//	CEP_SIM_SEED=42 go test -v ./runtime/internal/testing/simulation   that one, with its story
package simulation
