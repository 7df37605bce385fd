// Package examples embeds the example programs, for `cep play`.
package examples

import (
	"embed"
	"io/fs"
)

//go:embed *.cep *.jsonl *.csv *.log data
var files embed.FS

// Files returns the programs of this folder, with their inputs and tables. Which there are may change in any release.
func Files() fs.FS { return files }
