package golden

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/runtime/replay"
)

// Extension returns the one by which a file would be known as a case's input, such as .csv.gz, if it has one.
func Extension(file string) string {
	name := filepath.Base(file)
	for _, stem := range []string{stemOf(inputName, name), stemOf(logName, name)} {
		if stem != "" {
			return strings.TrimPrefix(name, stem)
		}
	}
	return ""
}

// Inputs returns the files that a case has as input: those with its stem, such as x or x.CASE, and those in a folder of that name.
func Inputs(stem string) (files, inFolder []string) {
	l, _ := list(filepath.Dir(stem)) // what cannot be read holds none
	g := l.group(filepath.Base(stem))
	entries, _ := os.ReadDir(g.folder)
	for _, entry := range entries {
		if Extension(entry.Name()) != "" {
			inFolder = append(inFolder, filepath.Join(g.folder, entry.Name()))
		}
	}
	return slices.Concat(g.files, g.logs), inFolder
}

// Record runs a file, or a folder of files that are named after channels, as a test would.
// It writes what the golden file must hold. The test can pass only if the summary has no findings.
func Record(ctx context.Context, net *network.Network, input string, year int, golden io.Writer) (*replay.Summary, error) {
	info, err := os.Stat(input)
	if err != nil {
		return nil, err
	}
	return testCase{input: input, folder: info.IsDir()}.run(ctx, net, replay.Options{Results: golden, Year: year})
}
