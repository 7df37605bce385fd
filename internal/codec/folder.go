package codec

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

// dataName matches the names of data files, also as log rotation and compression change them: a.csv, auth.log.2.gz, syslog-20260301.
var dataName = regexp.MustCompile(`(?i)(\.(jsonl|ndjson|json|geojson|csv|tsv|psv|log|txt)|_log|^syslog|^messages|^secure|^maillog)([.-][0-9-]+)?(\.(gz|zst|zstd))?$`)

// notData matches the names that nobody would expect to be read.
var notData = regexp.MustCompile(`(?i)^(\.|readme|licen[cs]e)|\.(md|cepx?|golden)$`)

// DataFiles returns the paths of the data files that are directly in a folder, by name, and the names of
// the other entries that may hold data. It is an error if there is no data file. Any other path stands for itself.
func DataFiles(folder string) (paths, others []string, err error) {
	if !isFolder(folder) {
		return []string{folder}, nil, nil
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, nil, err
	}
	for _, entry := range entries {
		switch name := entry.Name(); {
		case notData.MatchString(name):
		case !entry.IsDir() && dataName.MatchString(name):
			paths = append(paths, filepath.Join(folder, name))
		default:
			others = append(others, name)
		}
	}
	if len(paths) == 0 {
		return nil, nil, fmt.Errorf("%s is a folder with no data file in it, such as a .jsonl, .json, .csv or .log; name the files to read", folder)
	}
	return paths, others, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
