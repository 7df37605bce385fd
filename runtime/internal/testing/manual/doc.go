// Package manual has no code, only the tests of README.md and docs/: their examples, links and limits.
// It also checks that the golden files of examples/nexmark are what their SQL gives.
//
// A fenced block marked `cep` must compile as a whole program; `cep fragment` marks a part of one.
// If the next blocks are `jsonl input` (or `csv input`) and `jsonl output`, the program must print that output
// for that input, less the ids.
//
// In a block marked `console`, each line that starts with `$ ` is run, and must print the lines below it, in which …
// stands for anything. A page's commands share one shell, whose folder has only a copy of examples/ at first.
// A block whose mark ends in `> FILE` or `>> FILE` is written to that file when its turn comes.
// A page that exports CEP_PULSAR runs on a real broker. There, and on one that starts a server, a block that only looks is repeated until it fits.
package manual
