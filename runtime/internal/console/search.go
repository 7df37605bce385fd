package console

import (
	"fmt"
	"math"
	"net/url"
	"strconv"
)

const (
	// maxListed is how many results or rejected rows a page has.
	maxListed = 50
	// maxSearched and maxSearchedBytes bound the work for a page, which is done again each second.
	// A filter may match nothing in a journal of gigabytes.
	maxSearched      = 50_000
	maxSearchedBytes = 32 << 20
)

// A search goes back through results or rejected rows, for one page.
type search struct {
	before uint64 // it starts below this number
	wanted int    // how many more it has room for

	looked, bytes  int
	newest, oldest uint64 // of those that it has looked at
	hasOlder       bool
}

func newSearch(wanted int) *search { return &search{before: math.MaxUint64, wanted: wanted} }

// searchOf returns the search that an address asks for.
func searchOf(query url.Values) (s *search, err error) {
	s = newSearch(maxListed)
	if before := query.Get("before"); before != "" {
		if s.before, err = strconv.ParseUint(before, 10, 63); err != nil {
			return nil, fmt.Errorf("`before` takes a whole number, and not %.40q; leave it out to see the newest", before)
		}
	}
	return s, nil
}

// goesOn reports whether the search looks at one more line, and counts it if so.
func (s *search) goesOn(seq uint64, line []byte) bool {
	if s.wanted == 0 || s.looked == maxSearched || s.bytes >= maxSearchedBytes {
		s.hasOlder = true
		return false
	}
	s.looked, s.bytes = s.looked+1, s.bytes+len(line)
	s.newest, s.oldest = max(s.newest, seq), seq
	return true
}

// A paging says how far a search went, and has the addresses that lead on from it. An empty one leads nowhere.
// To pause is to name the newest line in the address, so a paused page can be shared like any other.
type paging struct {
	Looked               int
	GaveUp               bool // before it had filled the page
	Pause, Resume, Older string
	IsPartial            bool // a node holds only the end of each topic
}

func (r *request) paging(path string, s *search) paging {
	p := paging{Looked: s.looked, GaveUp: s.hasOlder && s.wanted > 0, IsPartial: serverOf(r.cluster) == nil}
	if s.isLive() {
		p.Pause = withQuery(path, r.query, "before", fmt.Sprint(s.newest+1))
	} else {
		p.Resume = withQuery(path, r.query, "before", "")
	}
	if s.hasOlder {
		p.Older = withQuery(path, r.query, "before", fmt.Sprint(s.oldest))
	}
	return p
}

func (s *search) isLive() bool { return s.before == math.MaxUint64 }
