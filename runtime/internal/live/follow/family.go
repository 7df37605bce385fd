package follow

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// The ways in which rotation changes a name. Each captures what is before its mark, the mark, and what is after it.
var (
	packedName = regexp.MustCompile(`\.(gz|zst|zstd)$`)
	marked     = []*regexp.Regexp{
		regexp.MustCompile(`^(.*?)[._-]?(20\d\d[._-]?[01]\d[._-]?[0-3]\d[\d._:T-]*Z?)(\.[A-Za-z]\w*)$`), // app-2026-03-01.log
		regexp.MustCompile(`^(.+?)[._-](\d[\d._:T-]*Z?|old|bak)()$`),                                    // app.log.1, syslog-20260301
		regexp.MustCompile(`^(.*[^\d])\.(\d+)(\.[A-Za-z]\w*)$`),                                         // app.1.log
	}
)

// A name is a file's path, and what that says of its rotation.
type name struct {
	path   string // as the user spelled its folder
	family string // the absolute path that it has, or had before it was rotated
	mark   string // the number or the date that rotation gave it
	isBase bool   // it has the family's own name
	// isDated says that the name is one that a writer may have chosen itself, as in app-2026-03-01.log.
	isDated bool
}

func nameOf(path string) name {
	n := name{path: path}
	folder, own := filepath.Split(absolute(path))
	base := packedName.ReplaceAllString(own, "")
	for i, form := range marked {
		if parts := form.FindStringSubmatch(base); parts != nil {
			base, n.mark, n.isDated = parts[1]+parts[3], parts[2], i == 0
			break
		}
	}
	n.family, n.isBase = folder+base, base == own
	return n
}

func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return path
}

// compareAge orders the files of a family. Their times decide, since some tools count up and others down,
// unless those are too near to mean anything.
func compareAge(a, b entry) int {
	const near, digitsOfDate = 2 * time.Second, 6
	switch {
	case a.isBase != b.isBase:
		if a.isBase {
			return 1
		}
		return -1
	case len(a.mark) >= digitsOfDate && len(b.mark) >= digitsOfDate:
		return cmp.Or(compareDates(a.mark, b.mark), a.changed.Compare(b.changed))
	case a.changed.Sub(b.changed).Abs() > near:
		return a.changed.Compare(b.changed)
	}
	return cmp.Or(len(b.mark)-len(a.mark), strings.Compare(b.mark, a.mark))
}

// compareDates puts 2026-03-01.9 before 2026-03-01.10.
func compareDates(a, b string) int {
	const date = len("20260301")
	if len(a) != len(b) && len(a) > date && len(b) > date {
		shared := strings.LastIndexAny(a, "._-") + 1
		if strings.HasPrefix(b, a[:shared]) && !strings.ContainsAny(b[shared:], "._-") {
			return len(a) - len(b)
		}
	}
	return strings.Compare(a, b)
}
