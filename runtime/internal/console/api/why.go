package api

import (
	"fmt"
	"net/http"
	"strings"

	"cep/internal/timefmt"
	"cep/runtime/internal/console/story"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/live/driver"
	"cep/stdlib"
)

// getWhy tells a rule's story from the journal, as text and as a page.
func getWhy(c *call) error {
	query := c.r.URL.Query()
	rule, w := query.Get("rule"), new(witness)
	if query.Has("key") {
		w.question.Key = new(query.Get("key"))
	}
	if query.Has("at") {
		at, err := timefmt.Parse(query.Get("at"))
		if err != nil {
			return failf(http.StatusBadRequest, "at: %q is not a time such as 2026-03-01T09:00:00Z", query.Get("at"))
		}
		w.question.At = &at
	}
	if rule == "" {
		return failf(http.StatusBadRequest, "name a rule, as in /v1/why?rule=brute_force&key=ann")
	}
	stopped, err := c.server.Retell(c.r.Context(), rule, w)
	if err != nil {
		return err
	}
	if w.question.Key != nil && !w.wasKeyed {
		return failf(http.StatusBadRequest, "rule %s has no key, so leave out the key", rule)
	}
	told := w.listener.Story(stopped)
	var text, page strings.Builder
	if err := told.WriteText(&text); err != nil {
		return err
	}
	if err := told.WriteHTML(&page); err != nil {
		return fmt.Errorf("drawing the story: %w", err)
	}
	writeJSON(c.w, http.StatusOK, map[string]string{"text": text.String(), "page": page.String()})
	return nil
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
	if w.driver, w.hasRule = d, rule >= 0; !w.hasRule {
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

func (w *witness) Forgot(key string, at int64) {
	if w.listener != nil {
		w.listener.Forget(key, at)
	}
}
