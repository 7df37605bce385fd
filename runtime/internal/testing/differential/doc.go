// Package differential holds the engine against the reference evaluator, on generated programs. It has only tests.
//
// Each seed gives a program and an input, and the reference gives the results, faults and counts. The engine must give
// the same ones in every way that it can be run. A failure is shrunk, and printed as a program and its rows.
// docs/testing.md tells how to run other seeds, and how to plant faults to see that the test notices them.
package differential
