package infer

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"cep/lang/parser"
)

// maxName keeps a header that is a whole question from becoming a name as long.
const maxName = 48

// A nameSet holds the names that are taken.
type nameSet map[string]bool

// claim returns the name, with a number if it is taken.
func (s nameSet) claim(name string) string {
	free := name
	for n := 2; s[free]; n++ {
		free = name + "_" + strconv.Itoa(n)
	}
	s[free] = true
	return free
}

var (
	hump     = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z]{2})`)
	accents  = regexp.MustCompile(`\p{Mn}`)
	nonWords = regexp.MustCompile(`[^a-z0-9]+`)
)

// snakeCase turns "Case ID" and "caseId" into case_id.
func snakeCase(text string) string {
	text = accents.ReplaceAllString(norm.NFD.String(text), "")
	text = nonWords.ReplaceAllString(strings.ToLower(hump.ReplaceAllString(text, "$1${3}_$2$4")), "_")
	return strings.Trim(text[:min(len(text), maxName)], "_")
}

// fieldName keeps a JSON member's name if it can, since that spares an @from.
func fieldName(source string, fromCSV bool) string {
	if !fromCSV && isFree(source) {
		return source
	}
	switch name := snakeCase(source); {
	case name == "":
		return "field"
	case name[0] <= '9':
		return "n" + name
	case !isFree(name):
		return name + "_"
	default:
		return name
	}
}

// isFree reports whether a field may have a name, without hiding one that rules use.
func isFree(name string) bool {
	return parser.IsName(name) && name != "now" && name != "started" && name != "prev"
}

// typeName turns order.created into OrderCreated.
func typeName(text string) string {
	var name string
	for word := range strings.FieldsFuncSeq(snakeCase(text), func(r rune) bool { return r == '_' }) {
		name += strings.ToUpper(word[:1]) + word[1:]
	}
	if !parser.IsName(name) {
		return "Event" + name
	}
	return name
}

// stem returns what one row of a file might be called: login for logins.csv.gz.
func stem(file string) string {
	name, _, _ := strings.Cut(filepath.Base(file), ".")
	switch lower := strings.ToLower(name); {
	case lower == "stdin" || lower == "<stdin>" || lower == "standard input":
		return ""
	case len(name) > 3 && strings.HasSuffix(lower, "s") && !strings.ContainsAny(lower[len(lower)-2:len(lower)-1], "sui") &&
		!strings.HasSuffix(lower, "ies") && !strings.HasSuffix(lower, "ses") && !strings.HasSuffix(lower, "hes"):
		return name[:len(name)-1]
	}
	return name
}

func baseName(file string) string { return literal(filepath.Base(file)) }

var escapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "${", `\${`)

// literal returns a text as the language spells it.
func literal(text string) string { return `"` + printable(escapes.Replace(text)) + `"` }

// printable escapes what would end a comment's line or act on a terminal.
func printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if r > 0xffff || unicode.IsPrint(r) && r != unicode.ReplacementChar {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	return b.String()
}
