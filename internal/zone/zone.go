// Package zone gives the rules of time zones from a copy of the IANA database that is built in.
//
// The standard library's time/tzdata is only a fallback behind the host's own files, which differ from host
// to host. Replays must agree everywhere, so here the host is never asked.
//
// The database is in the public domain. The copy is Go's, and `go generate` renews it from the toolchain.
package zone

import (
	"archive/zip"
	_ "embed" // for the database
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"time"
)

//go:generate sh -c "cp \"$GOROOT/lib/time/zoneinfo.zip\" ."

//go:embed zoneinfo.zip
var archive string

var database = sync.OnceValues(func() (*zip.Reader, error) {
	return zip.NewReader(strings.NewReader(archive), int64(len(archive)))
})

// loaded maps names to locations. It holds only real zones, of which there are some 600.
var loaded sync.Map

// Load returns the zone with an IANA name, such as "Europe/Rome".
func Load(name string) (*time.Location, error) {
	if known, ok := loaded.Load(name); ok {
		return known.(*time.Location), nil
	}
	files, err := database()
	if err != nil {
		return nil, fmt.Errorf("reading the built-in time zones: %w", err)
	}
	rules, err := fs.ReadFile(files, name)
	if err != nil {
		return nil, unknown(files, name)
	}
	name = strings.Clone(name) // it is kept, and may be borrowed from an event
	location, err := time.LoadLocationFromTZData(name, rules)
	if err != nil {
		return nil, fmt.Errorf("reading the time zone %q: %w", name, err)
	}
	loaded.Store(name, location)
	return location, nil
}

func unknown(files *zip.Reader, name string) error {
	spelled := strings.ReplaceAll(name, " ", "_")
	for _, file := range files.File {
		city := file.Name[strings.LastIndexByte(file.Name, '/')+1:]
		if strings.EqualFold(file.Name, spelled) || strings.EqualFold(city, spelled) {
			return fmt.Errorf("there is no time zone %q: did you mean %q?", name, file.Name)
		}
	}
	return fmt.Errorf(`there is no time zone %.60q: names are like "Europe/Rome" or "UTC"`, name)
}
