// Package manual has no code, only the test that runs the examples in README.md and docs/.
//
// A fenced block marked `cep` must compile as a whole program; `cep fragment` marks a part of one.
// If the next blocks are `jsonl input` (or `csv input`) and `jsonl output`, the program must print that output
// for that input, less the ids.
package manual
