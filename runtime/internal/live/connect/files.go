package connect

import (
	"os"
	"path/filepath"
	"time"

	"cep/internal/timefmt"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/deliver"
	"cep/runtime/internal/live/follow"
	"cep/runtime/internal/live/output"
	"cep/runtime/internal/live/server"
)

// filesName is the name of a channel's files as a source. They are known by what is in them, so their places outlast
// any change in how they are named.
const filesName = "files"

func fileSource(names []string, o Options) (live.Source, error) {
	start, err := parseFrom(o.From)
	if err != nil {
		return nil, err
	}
	return follow.New(names, start)
}

func parseFrom(text string) (follow.Start, error) {
	if text == "" || text == "earliest" || text == "now" {
		return follow.Start{Now: text == "now"}, nil
	}
	nanos, err := timefmt.Parse(text)
	if err != nil {
		return follow.Start{}, usagef("--from: %q is not `earliest`, `now`, or a time such as 2026-03-01T09:00:00Z", text)
	}
	if time.Until(time.Unix(0, nanos)) > time.Minute {
		return follow.Start{}, usagef("--from is in the future: give `now`, or a time that has passed; one with no zone is in UTC")
	}
	return follow.Start{Time: nanos}, nil
}

// Since returns the time that From stands for. The earliest is the start of 1970.
func (o Options) Since() (time.Time, error) {
	start, err := parseFrom(o.From)
	if start.Now {
		return time.Now(), nil
	}
	return time.Unix(0, start.Time), err
}

// CheckApart refuses a file of results that would be read again as events, or that is in the state folder.
func CheckApart(sources []server.Source, routes []deliver.Route, folder string) error {
	for _, route := range routes {
		lines, ok := route.Destination.(*output.Lines)
		if !ok {
			continue
		}
		if within, err := filepath.Rel(resolve(folder), resolve(lines.Path)); lines.Stream == nil && err == nil && filepath.IsLocal(within) {
			return usagef("--to %s is inside the state folder, %s, which is cep's own; name a file outside it", lines.Path, folder)
		}
		for _, source := range sources {
			if files, ok := source.Source.(*follow.Files); ok && isFollowed(lines, files) {
				return usagef("--to %s is among the files that are followed (%s), so results would come back as events; write them elsewhere", route.Name, files)
			}
		}
	}
	return nil
}

func isFollowed(lines *output.Lines, files *follow.Files) bool {
	info, err := os.Stat(lines.Path)
	if stream, isFile := lines.Stream.(*os.File); isFile {
		info, err = stream.Stat()
	}
	return err == nil && files.Has(lines.Path, info) || lines.Stream == nil && (files.Covers(lines.Path) || files.Covers(resolve(lines.Path)))
}

// resolve returns the absolute path with no links in it, as far as it exists.
func resolve(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		path = whole
	}
	if direct, err := filepath.EvalSymlinks(path); err == nil {
		return direct
	}
	if folder := filepath.Dir(path); folder != path {
		return filepath.Join(resolve(folder), filepath.Base(path))
	}
	return path
}
