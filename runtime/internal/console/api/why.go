package api

import (
	"cmp"
	"net/http"
	"strings"

	"cep/internal/timefmt"
	"cep/internal/web"
	"cep/runtime/internal/console/story"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/live/decode"
	"cep/runtime/internal/live/driver"
	"cep/stdlib"
)

// getWhy tells a rule's story from the journal: to a browser as a page, and to other clients as text.
func getWhy(c *call) error {
	q := c.query()
	withPage := q.flag("with_page")
	if err := q.check("rule", "key", "at", "with_page"); err != nil {
		return err
	}
	told, err := retell(c, q)
	if err != nil {
		return err
	}
	// Writing fails only once the client has gone, and there is then nobody to tell.
	c.w.Header().Set("Vary", "Accept")
	switch {
	case withPage: // `cep why --html` wants both of one replay, so that they agree
		var text, page strings.Builder
		if err := cmp.Or(told.WriteText(&text), told.WriteHTML(&page)); err != nil {
			return err
		}
		writeJSON(c.w, http.StatusOK, map[string]string{"text": text.String(), "page": page.String()})
	case strings.Contains(c.r.Header.Get("Accept"), "text/html"):
		c.w.Header().Set("Content-Type", "text/html; charset=utf-8")
		web.Protect(c.w.Header(), "frame-ancestors 'none'") // the page itself has the rest of its policy
		told.IsServed = true
		_ = told.WriteHTML(impatient{c.w})
	default:
		c.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_ = told.WriteText(impatient{c.w})
	}
	return nil
}

// retell returns the story that a query asks for.
func retell(c *call, q query) (*story.Story, error) {
	rule, w := q.Get("rule"), new(witness)
	if rule == "" {
		return nil, failf(http.StatusBadRequest, "name a rule, as in /v1/why?rule=brute_force&key=ann")
	}
	if q.Has("key") {
		w.question.Key = new(q.Get("key"))
	}
	if q.Has("at") {
		at, err := timefmt.Parse(q.Get("at"))
		if err != nil {
			return nil, failf(http.StatusBadRequest, "at: %.80q is not a time such as 2026-03-01T09:00:00Z", q.Get("at"))
		}
		w.question.At = &at
	}
	stopped, err := c.server.Retell(c.r.Context(), rule, w)
	if err != nil {
		return nil, err
	}
	if w.question.Key != nil && !w.wasKeyed {
		return nil, failf(http.StatusBadRequest, "rule %s has no key, so leave out the key", rule)
	}
	return w.listener.Story(stopped), nil
}

// A witness follows one rule through the versions of a program. It implements server.Witness.
type witness struct {
	question story.Question
	driver   *driver.Driver
	listener *story.Listener // nil until a version has the rule
	hasRule  bool            // the version at hand does
	wasKeyed bool
}

func (w *witness) Resume(d *driver.Driver, rule int) error {
	net, hadRule := d.Program.Net, w.hasRule
	w.driver, w.hasRule = d, rule >= 0
	if !w.hasRule {
		if hadRule {
			w.listener.Suspend(d.Version, d.Clock().Time)
		}
		return nil
	}
	if w.listener == nil {
		w.question.Rule = rule
		w.listener = story.NewListener(net, stdlib.Standard(), w.question, func(pos engine.Position) string { return w.driver.PlaceOf(pos) })
	}
	w.wasKeyed = w.wasKeyed || len(net.Rules[rule].Key) > 0
	return w.listener.Resume(net, rule, d.Version, d.Clock().Time, d.TellHeld)
}

func (w *witness) Hear(n engine.Note) {
	if w.hasRule {
		w.listener.Hear(n)
	}
}

func (w *witness) Ran(events engine.Batch) {
	if w.hasRule {
		w.listener.Ran(events.Unpack())
	}
}

func (w *witness) Rejected(place string, p decode.Problem) {
	if w.hasRule {
		w.listener.Rejected(place, p)
	}
}

func (w *witness) Forgot(key string, at int64) {
	if w.listener != nil {
		w.listener.Forget(key, at)
	}
}
