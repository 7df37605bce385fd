package story

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"cep/internal/web"
)

const (
	// maxPageKeys is how many chapters a page has, unless their keys alone fill roomOnPage sooner.
	maxPageKeys = 5000
	// fewRows is as many episodes as a page can open without burying the others.
	fewRows = 12
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
)

var pageTemplate = sync.OnceValue(func() *template.Template {
	functions := template.FuncMap{"time": timeOf, "plain": plain, "marked": marked, "tone": tone, "count": count, "isNewTime": isNewTime}
	return template.Must(template.New("page").Funcs(functions).Parse(pageHTML))
})

// A page is what the template is given.
type page struct {
	Rule     string
	Summary  []string
	Nearest  []nearest
	Sections []*section
	LeftOut  int // chapters

	IsServed, IsAtOneTime bool
	Key                   *string // that was asked for

	Policy string
	Style  template.CSS
	Script template.JS
}

// A nearest is one of the nearest misses. It has no anchor if its key did not fit on the page.
type nearest struct{ Key, Anchor, Gist string }

// A section is a chapter as it is drawn.
type section struct {
	Key, Anchor  string // the key is empty for a rule that has none, and for rows that have none
	IsUnkeyed    bool
	Counts, Mark string
	Best         *Episode // which stands for it in the index; nil if none is told
	Rows         []row
	Axis         axis
}

type row struct {
	*Episode
	IsOpen bool
}

// WriteHTML draws the story as one page, which loads nothing. Its script only searches the keys.
func (s *Story) WriteHTML(w io.Writer) error {
	out := bufio.NewWriter(w)
	if err := pageTemplate().Execute(out, s.page()); err != nil {
		return err
	}
	return out.Flush()
}

func (s *Story) page() *page {
	chapters, style := s.chapters(roomOnPage), web.Theme+pageCSS
	p := &page{
		Rule: s.rule, Summary: s.summaryWith(chapters), IsServed: s.IsServed, IsAtOneTime: s.question.At != nil, Key: s.question.Key,
		Style: template.CSS(style), Script: template.JS(pageJS),
		Policy: fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; img-src data:; base-uri 'none'; form-action 'none'",
			hashSource(style), hashSource(pageJS)),
	}
	room := roomOnPage
	for _, c := range chapters {
		if len(p.Sections) == maxPageKeys || room < 0 {
			break
		}
		p.Sections, room = append(p.Sections, s.section(c)), room-len(c.key.typed)
	}
	p.LeftOut = len(chapters) - len(p.Sections)
	for _, e := range s.nearest() {
		miss := nearest{Key: e.key.typed, Gist: e.gist}
		if slices.ContainsFunc(p.Sections, func(s *section) bool { return s.Key == miss.Key }) {
			miss.Anchor = anchor(e.key)
		}
		p.Nearest = append(p.Nearest, miss)
	}
	p.openRows()
	return p
}

// hashSource returns what lets one inline script or style through a Content-Security-Policy.
func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func (s *Story) section(c *chapter) *section {
	episodes := slices.Clone(c.Episodes)
	for _, outcome := range []Outcome{Passed, Stored} {
		if alike := slices.DeleteFunc(slices.Clone(c.Passed), func(e *Episode) bool { return e.Outcome != outcome }); len(alike) > 0 {
			episodes = append(episodes, join(alike, count(len(alike), "event")))
		}
	}
	drawn := &section{Key: c.key.typed, Anchor: anchor(c.key), IsUnkeyed: c.key == noKey, Counts: c.Counts(), Mark: s.mark(c), Axis: newAxis(episodes)}
	if c.LeftOut > 0 && s.question.Key != nil && c.key != noKey {
		drawn.Mark += ", and the text has more room than a page"
	}
	for _, e := range episodes {
		drawn.Rows = append(drawn.Rows, row{Episode: e})
		if drawn.Best == nil || e.Outcome < drawn.Best.Outcome {
			drawn.Best = e
		}
	}
	return drawn
}

// openRows opens all of a short story, and of a longer one its first results and rejected rows.
func (p *page) openRows() {
	var all []*row
	for _, s := range p.Sections {
		for i := range s.Rows {
			all = append(all, &s.Rows[i])
		}
	}
	if len(all) > fewRows {
		all = slices.DeleteFunc(all, func(r *row) bool { return !r.Outcome.acted() && r.Outcome != Rejected })
	}
	for _, r := range all[:min(len(all), fewRows)] {
		r.IsOpen = true
	}
}

// anchor returns the fragment at which a key's chapter is found.
func anchor(k key) string {
	if k.typed == "" {
		return "any-key"
	}
	return "key=" + strings.ReplaceAll(url.QueryEscape(k.typed), "+", "%20")
}

var backticked = regexp.MustCompile("`([^`]*)`")

// marked returns a sentence as HTML, with what stands between backticks as code.
func marked(sentence any) template.HTML {
	parts := strings.Split(fmt.Sprint(sentence), usersBacktick)
	for i, part := range parts {
		parts[i] = template.HTMLEscapeString(part)
	}
	return template.HTML(plain(backticked.ReplaceAllString(strings.Join(parts, usersBacktick), "<code>$1</code>")))
}

// isNewTime reports whether a line's time is not that of the line above it.
func isNewTime(lines []Line, i int) bool { return i == 0 || lines[i].Time != lines[i-1].Time }

// tone returns the class that colours an outcome.
func tone(o Outcome) string {
	switch {
	case o.acted():
		return "good"
	case o == Rejected:
		return "bad"
	case o == Waiting:
		return "waiting"
	case o.isPassed() || o.isReading() || o == Spent:
		return "quiet"
	}
	return "warn"
}
