package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// maxHosts is far above the few that a list needs, since any one host leads to all the brokers.
	maxHosts = 32

	// hostPatience is how long a host may be silent before the next one is asked as well.
	hostPatience = time.Second
)

// parseHosts reads a list as Pulsar's clients do, SCHEME://HOST:PORT,HOST:PORT/PATH, and lets each host repeat the scheme.
// It never quotes what it refuses, since that may hold a password.
func parseHosts(flag, text, plain, secure, example string) ([]*url.URL, error) {
	if strings.ContainsAny(text, "@?#") {
		return nil, fmt.Errorf("%s must hold no credentials or parameters: use --token-file, or --user and --password-file", flag)
	}
	malformed := fmt.Errorf("%s needs a %s:// or %s:// address, such as %s, with commas between several hosts", flag, plain, secure, example)
	scheme, list, _ := strings.Cut(text, "://")
	var hosts []*url.URL
	for _, host := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ';' }) {
		host = strings.TrimPrefix(strings.TrimSpace(host), scheme+"://")
		u, err := url.Parse(scheme + "://" + strings.TrimRight(host, "/"))
		if err != nil || u.Hostname() == "" || u.Scheme != plain && u.Scheme != secure || strings.Contains(host, "://") {
			return nil, malformed
		}
		hosts = append(hosts, u)
	}
	switch {
	case len(hosts) == 0:
		return nil, malformed
	case len(hosts) > maxHosts:
		return nil, fmt.Errorf("%s lists %d hosts, and the limit is %d: a few will do", flag, len(hosts), maxHosts)
	}
	for _, u := range hosts {
		u.Path = cmp.Or(u.Path, hosts[len(hosts)-1].Path)
	}
	return hosts, nil
}

// distinct returns each address once, in order.
func distinct(hosts []*url.URL) []string {
	var urls []string
	for _, u := range hosts {
		if !slices.Contains(urls, u.String()) {
			urls = append(urls, u.String())
		}
	}
	return urls
}

// A hostList is hosts of which any one will do.
type hostList[H any] struct {
	all  []H
	last atomic.Int32 // the index of the one that answered last
}

// ask puts a question to the host that answered last, and to the next whenever one fails or stays silent. The first
// answer counts, so a host that is down or frozen delays only the calls that find that out.
//
// A host fails by [ErrUnreachable] or [ErrCredentials]; any other error is an answer. It must do no harm to put the
// question twice.
func ask[H, T any](ctx context.Context, hosts *hostList[H], question func(context.Context, H) (T, error)) (T, error) {
	if len(hosts.all) == 1 {
		return question(ctx, hosts.all[0])
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type reply struct {
		host  int
		value T
		err   error
	}
	replies := make(chan reply, len(hosts.all))
	var failures []error
	var none T
	for first, asked := int(hosts.last.Load()), 0; len(failures) < len(hosts.all); asked++ {
		var silence <-chan time.Time
		if asked < len(hosts.all) {
			host := (first + asked) % len(hosts.all)
			go func() {
				value, err := question(ctx, hosts.all[host])
				replies <- reply{host, value, err}
			}()
			silence = time.After(hostPatience)
		}
		select {
		case <-silence:
		case <-ctx.Done():
			return none, context.Cause(ctx)
		case r := <-replies:
			if !errors.Is(r.err, ErrUnreachable) && !errors.Is(r.err, ErrCredentials) {
				hosts.last.Store(int32(r.host))
				return r.value, r.err
			}
			failures = append(failures, r.err)
		}
	}
	// A host that refuses the credentials says more than one that is down.
	telling := max(0, slices.IndexFunc(failures, func(err error) bool { return errors.Is(err, ErrCredentials) }))
	return none, fmt.Errorf("all %d hosts failed; %w", len(failures), failures[telling])
}
