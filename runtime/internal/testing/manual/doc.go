// Package manual has no code, only the tests of README.md and docs/: their examples, links and limits.
//
// A fenced block marked `cep` must compile as a whole program; `cep fragment` marks a part of one.
// If the next blocks are `jsonl input` (or `csv input`) and `jsonl output`, the program must print that output
// for that input, less the ids.
package manual
