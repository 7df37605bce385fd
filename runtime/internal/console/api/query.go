package api

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// A query is a request's parameters.
type query struct {
	url.Values
	err error // the first mistake
}

func (c *call) query() query { return query{Values: c.r.URL.Query()} }

// flag is true if it is there with no value.
func (q *query) flag(name string) bool {
	switch strings.ToLower(q.Get(name)) {
	case "":
		return q.Has(name)
	case "true", "1", "yes", "on":
		return true
	case "false", "0", "no", "off":
	default:
		q.err = cmp.Or(q.err, failf(http.StatusBadRequest, "%s takes true, false or no value", name))
	}
	return false
}

func (q *query) number(name string) int {
	n, err := strconv.Atoi(cmp.Or(q.Get(name), "0"))
	if err != nil || n < 0 {
		q.err = cmp.Or(q.err, failf(http.StatusBadRequest, "%s takes a whole number", name))
	}
	return n
}

// check returns the first mistake. A misspelt name is one, since a `dry_run` that is passed over does harm.
func (q *query) check(known ...string) error {
	for name := range q.Values {
		if !slices.Contains(known, name) {
			return failf(http.StatusBadRequest, "there is no parameter %.80q; the route takes %s", name, strings.Join(known, ", "))
		}
	}
	return q.err
}
