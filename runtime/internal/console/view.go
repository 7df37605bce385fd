package console

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"time"

	"cep/compiler/network"
	"cep/internal/phrase"
	"cep/runtime/internal/cluster/status"
)

var (
	//go:embed page/*.html
	templates embed.FS
	//go:embed page/page.css
	style string
	//go:embed page/page.js
	script string
)

// A view is one kind of page.
type view struct {
	pattern  string // as http.ServeMux takes it
	tab      string // the one that it stands under
	template string // the file that defines "main"
	fill     func(*request) page
}

var views = []view{
	{"/{$}", "Overview", "overview.html", overviewPage},
	{"/results", "Results", "results.html", resultsPage},
	{"/rules", "Rules", "rules.html", rulesPage},
	{"/rule", "Rules", "rule.html", rulePage},
	{"/key", "Keys", "key.html", keyPage},
	{"/rejected", "Rejected", "rejected.html", rejectedPage},
}

// A link is an address with the words that stand for it.
type link struct{ Text, Address string }

var tabs = []link{{"Overview", "./"}, {"Results", "results"}, {"Rules", "rules"}, {"Keys", "key"}, {"Rejected", "rejected"}}

// A request is one for a view, with how things stood when it came.
type request struct {
	*console
	ctx      context.Context
	query    url.Values
	cluster  status.Cluster
	program  *network.Network // nil if it is not known
	withheld string           // why it may see no events, results, state or source
}

// A page is what a view makes of a request.
type page struct {
	Title  string
	IsLive bool   // the script renews all of it, and not only the badge
	Notice string // why something is missing
	Body   any    // for the view's template; nil if the notice is all there is to say
	code   int    // 0 is 200
}

// A frame is a page with what stands around it.
type frame struct {
	page
	Application string
	Time        time.Time
	Badge       badge
	Tab         string
	Tabs        []link
}

// A badge says in a word or two how things stand. Its tone is a class of the theme.
type badge struct{ Tone, Text string }

func badgeOf(c status.Cluster) badge {
	switch {
	case len(c.Problems) > 0:
		return badge{"bad", "Needs attention"}
	case len(c.Warnings) > 0:
		return badge{"warn", phrase.Count(len(c.Warnings), "warning")}
	}
	return badge{"good", "Running"}
}

func (c *console) handler(v view) http.HandlerFunc {
	layout := template.Must(template.New("frame.html").Funcs(wording).ParseFS(templates, "page/frame.html", "page/parts.html", "page/"+v.template))
	return func(w http.ResponseWriter, r *http.Request) {
		asked := &request{console: c, ctx: r.Context(), query: r.URL.Query(), cluster: c.subject.Cluster(), program: c.subject.Program()}
		if c.options.Withheld != nil {
			asked.withheld = c.options.Withheld(r)
		}
		f := frame{v.fill(asked), asked.cluster.Application, asked.cluster.Time, badgeOf(asked.cluster), v.tab, tabs}
		var text bytes.Buffer
		if err := layout.Execute(&text, f); err != nil {
			http.Error(w, "the page could not be drawn: "+err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(cmp.Or(f.code, http.StatusOK))
		_, _ = text.WriteTo(w) // it fails only once the client has gone
	}
}

// address returns that of a view, with parameters as name and value in turn. Those with no value are left out.
func address(path string, parameters ...string) string {
	return withQuery(path, url.Values{}, parameters...)
}

// withQuery is address, and also keeps those of a query's parameters that it does not name.
func withQuery(path string, query url.Values, parameters ...string) string {
	kept := url.Values{}
	for name := range query {
		kept.Set(name, query.Get(name))
	}
	for pair := range slices.Chunk(parameters, 2) {
		kept.Set(pair[0], pair[1])
	}
	for name := range kept {
		if kept.Get(name) == "" {
			kept.Del(name)
		}
	}
	if len(kept) == 0 {
		return path
	}
	return path + "?" + kept.Encode()
}
