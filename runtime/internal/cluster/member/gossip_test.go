package member

import (
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"
)

func options(change func(*Options)) Options {
	o := Options{Name: NewName(), Application: "shop", ApplicationID: "1234", Format: 1, Log: slog.New(slog.DiscardHandler)}
	if change != nil {
		change(&o)
	}
	return o
}

func start(t *testing.T, change func(*Options)) *Gossip {
	t.Helper()
	g, err := Start(options(change))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(g.Close)
	return g
}

func joining(g *Gossip) func(*Options) { return func(o *Options) { o.Seeds = []string{g.Address()} } }

// await relies on Changed alone, so it also shows that no change goes unannounced.
func await(t *testing.T, g *Gossip, what string, holds func([]Member) bool) {
	t.Helper()
	for deadline := time.After(20 * time.Second); !holds(g.Members()); {
		select {
		case <-g.Changed():
		case <-deadline:
			t.Fatalf("never saw %s: %+v", what, g.Members())
		}
	}
}

func count(n int) func([]Member) bool { return func(m []Member) bool { return len(m) == n } }

func TestMembersComeAndGo(t *testing.T) {
	t.Parallel()
	a := start(t, nil)
	if !strings.HasPrefix(a.Address(), "127.0.0.1:") {
		t.Errorf("it listens at %s by default", a.Address())
	}
	b, c := start(t, joining(a)), start(t, joining(a))
	await(t, b, "three members", count(3))
	c.Close()
	await(t, a, "the crash", count(2))
	b.Leave()
	await(t, a, "the departure", func(m []Member) bool { return len(m) == 1 && len(a.Lost()) == 1 })
	if lost := a.Lost()[0]; lost.Name != c.options.Name {
		t.Errorf("%s is lost, and not the one that crashed", lost.Name)
	}
}

func TestTheLargestStateTravels(t *testing.T) {
	t.Parallel()
	large := func(o *Options) {
		o.Application, o.ApplicationID, o.Zone = strings.Repeat("a", 200), strings.Repeat("1", 16), strings.Repeat("z", MaxZone)
	}
	a := start(t, large)
	b := start(t, func(o *Options) { large(o); joining(a)(o) })
	state := State{Ready: true, Holds: Seats("").With(7).With(MaxSeats - 1), Wants: Seats("").With(MaxSeats - 1)}
	b.Set(state)
	want := Member{b.options.Name, b.Address(), b.options.Zone, state}
	await(t, a, "the state", func(m []Member) bool { return slices.Contains(m, want) })
}

func TestASeedThatIsDownIsTriedAgain(t *testing.T) {
	t.Parallel()
	gone := start(t, nil)
	address := gone.Address()
	gone.Close()
	a := start(t, func(o *Options) { o.Seeds = []string{address} })
	start(t, func(o *Options) { o.Bind = address })
	await(t, a, "the seed", count(2))
}

func TestStrangersAreRefusedWithTheReason(t *testing.T) {
	t.Parallel()
	a := start(t, nil)
	for reason, change := range map[string]func(*Options){
		`it runs the application "shop", and this node "bank"`: func(o *Options) { o.Application = "bank" },
		`it writes format "1", and this node format 2`:         func(o *Options) { o.Format = 2 },
		"another of the same name":                             func(o *Options) { o.ApplicationID = "5678" },
	} {
		_, err := Start(options(func(o *Options) { joining(a)(o); change(o) }))
		if refusal, ok := errors.AsType[*RefusedError](err); !ok || !strings.Contains(refusal.Error(), reason) {
			t.Errorf("got %v, want a refusal that says %s", err, reason)
		}
	}
	if members := a.Members(); len(members) != 1 {
		t.Errorf("a stranger got in: %+v", members)
	}
}

func TestOnlyTheSameKeyJoins(t *testing.T) {
	t.Parallel()
	const key = "a secret that is long enough"
	a := start(t, func(o *Options) { o.Key = key })
	for other, want := range map[string]int{"": 1, key + "!": 1, key + "\n": 2} {
		if b := start(t, func(o *Options) { joining(a)(o); o.Key = other }); len(b.Members()) != want {
			t.Errorf("with the key %q it sees %d members, want %d", other, len(b.Members()), want)
		}
	}
}

func TestCheck(t *testing.T) {
	for _, c := range []struct {
		options Options
		want    string
	}{
		{Options{Bind: ":7946"}, ""},
		{Options{Bind: "0.0.0.0:7946"}, "needs a key"},
		{Options{Bind: "0.0.0.0:7946", Insecure: true}, ""},
		{Options{Bind: "0.0.0.0:7946", Key: strings.Repeat("k", minKey)}, ""},
		{Options{Key: "short"}, "shorter than 16"},
		{Options{Bind: "7946"}, "--gossip needs HOST:PORT"},
		{Options{Seeds: []string{"localhost"}}, "--join needs HOST:PORT"},
		{Options{Zone: strings.Repeat("z", MaxZone+1)}, "--zone is longer"},
	} {
		if err := c.options.Check(); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, want %q", c.options, err, c.want)
		}
	}
}
