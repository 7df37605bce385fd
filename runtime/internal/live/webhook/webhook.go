// Package webhook posts each result to a URL, as Standard Webhooks says, until it is accepted.
//
// The results of one key wait in a lane, and go one at a time; lanes go side by side. A lane keeps only its first few
// results, and reads the rest from the outbox again when it gets to them, so a key that is stuck costs little memory
// and holds up no other. The progress is how far the outbox has been read, and the first result of each lane.
package webhook

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// A Hook is a URL that takes results. It implements [live.Destination].
type Hook struct {
	url    *url.URL
	keys   [][]byte
	client *http.Client
	timing timing
}

// timing is all that takes time, so that tests can take less.
type timing struct {
	timeout      time.Duration // of one request
	slow         time.Duration // after which a request no longer counts among those at once
	firstPause   time.Duration // before a result is posted again
	longestPause time.Duration
	probe        time.Duration // the least between two such posts, while nothing is accepted
	store        time.Duration // between two stores of the progress
	lastChance   time.Duration // for the requests under way, once the process is stopping
}

var usualTiming = timing{
	timeout: 30 * time.Second, slow: time.Second, firstPause: 100 * time.Millisecond, longestPause: 10 * time.Second,
	probe: 50 * time.Millisecond, store: 100 * time.Millisecond, lastChance: 2 * time.Second,
}

// New takes a URL, and a secret unless nothing is to be signed. Its errors show neither.
func New(address, secret string) (*Hook, error) {
	at, err := url.Parse(address)
	if err != nil || at.Hostname() == "" {
		return nil, errors.New("--to: a webhook's URL is malformed, and is not shown since it may hold a secret; " +
			"write it as https://HOST/PATH, with any odd character of a password as %XX")
	}
	keys, err := parseSecret(secret)
	if err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = atOnce
	// A client that follows a redirect turns a POST into a GET, whose 200 would pass for a delivery.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Hook{url: at, keys: keys, client: &http.Client{Transport: transport, CheckRedirect: stay}, timing: usualTiming}, nil
}

// Name shows the host alone, since a path or a query may be a secret. A digest of those tells two URLs apart.
// The user and the password are left out of it, so that they can be changed with no loss of progress.
func (h *Hook) Name() string {
	name := h.url.Scheme + "://" + strings.ToLower(h.url.Host)
	if rest := h.url.RequestURI(); rest != "/" {
		digest := sha256.Sum256([]byte(rest))
		name += fmt.Sprintf("/#%x", digest[:4])
	}
	return name
}
