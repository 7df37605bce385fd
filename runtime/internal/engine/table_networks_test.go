package engine

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
	"time"

	"cep/runtime/internal/testing/storetest"
)

// Rows of the kind "ask" have an address as their text, and all others a network.
const liveNetworks = `
event Net { at: time @time  text: string  id: int  lifted: bool }
channel inner: Net
table nets: Net by network(text) ttl 1h delete when lifted
rule feeds { on e: E(kind != "ask") emit Net { at: e.at, text: e.text, id: e.id, lifted: e.kind == "lift" } }
rule asks  { on e: E(kind == "ask") emit Found { id: nets[e.text].id, known: e.text in nets } }
`

func TestALiveTableGivesTheNarrowestNetwork(t *testing.T) {
	r := newRig(t, load(t, liveNetworks), Options{})
	ask := func(at int64, address string) fact { return fact{k: "k", at: at, kind: "ask", text: address} }
	r.feed(
		fact{text: "10.4.0.0/22", id: 1},
		fact{at: second, text: "10.0.0.0/8", id: 2},
		fact{at: second, text: "10.4.3.9", id: 3},
		fact{at: second, text: "2001:DB8::/32", id: 4},
		ask(2*second, "10.4.3.9"), ask(3*second, "::ffff:10.4.3.8"), ask(4*second, "10.4.4.0"), ask(5*second, "2001:db8::1"),
		ask(6*second, "11.0.0.0"), ask(7*second, "10.0.0.0/8"),
		fact{at: 8 * second, text: "::ffff:10.4.3.9/128", kind: "lift"}, ask(8*second, "10.4.3.9"),
		fact{at: 9 * second, text: "10.9.9.9/8", id: 5}, ask(hour+1, "10.4.3.9"),
	)
	r.expect(`2s asks k {"id":3,"known":true}`, `3s asks k {"id":1,"known":true}`, `4s asks k {"id":2,"known":true}`,
		`5s asks k {"id":4,"known":true}`, `6s asks k {"id":null,"known":false}`, `7s asks k {"id":null,"known":false}`,
		`8s asks k {"id":1,"known":true}`, `1h0m0.000000001s asks k {"id":5,"known":true}`)
}

func TestARowThatIsNoNetworkIsToldOnce(t *testing.T) {
	p := load(t, `table nets: E by network(text) ttl 1h
		rule near { on E where k in nets emit Near { k } }
		rule far { on E where k in nets emit Far { k } zone "far" }`)
	want := []string{`1s fault 10.0.0.0/33 table nets passes over a row, since "10.0.0.0/33" is not a network: ` +
		`write an address and a length, as in "10.1.0.0/16"`}
	for _, count := range []int{1, 4} {
		if faults, _ := onShards(t, p, count, []string{"", "far"}, fact{at: second, text: "10.0.0.0/33"}); !slices.Equal(faults, want) {
			t.Errorf("on %d shards, got %q", count, faults)
		}
	}
}

// randomNetworks returns some hours of rows for liveNetworks, and the results that a search of all rows gives.
func randomNetworks(count int) (rows []fact, want []string) {
	rng, latest := rand.New(rand.NewPCG(1, 2)), make(map[netip.Prefix]fact)
	for i := range int64(count) {
		address := netip.AddrFrom4([4]byte{10, 0, byte(rng.IntN(16)), byte(rng.IntN(256))})
		r := fact{k: "k", at: i * 2 * second, kind: []string{"ask", "ask", "put", "put", "lift"}[rng.IntN(5)], id: i, text: address.String()}
		if r.kind != "ask" {
			network := netip.PrefixFrom(address, 32-rng.IntN(1+rng.IntN(12)))
			r.text = network.String()
			rows, latest[network.Masked()] = append(rows, r), r
			continue
		}
		found := `{"id":null,"known":false}`
		for bits := range 33 {
			if held := latest[netip.PrefixFrom(address, bits).Masked()]; held.kind == "put" && r.at-held.at <= hour {
				found = fmt.Sprintf(`{"id":%d,"known":true}`, held.id)
			}
		}
		rows, want = append(rows, r), append(want, fmt.Sprint(time.Duration(r.at), " asks k ", found))
	}
	return rows, want
}

func TestNetworksOutliveSpillsAndCheckpoints(t *testing.T) {
	rows, want := randomNetworks(8000)
	p, disk := load(t, liveNetworks), storetest.Map{}
	options := func(disk Store) Options { return Options{Store: disk, Memory: 64 << 10, Checkpoints: true} }
	owner, standby := newRig(t, p, options(disk)), newRig(t, p, options(storetest.Map{}))
	for batch := range slices.Chunk(rows[:6000], 500) {
		owner.feed(batch...)
		standby.restore(owner.checkpoint(false))
	}
	if len(disk) == 0 {
		t.Error("nothing was spilled")
	}
	newcomer := newRig(t, p, Options{})
	newcomer.restore(owner.checkpoint(true))
	standby.lines, newcomer.lines = slices.Clone(owner.lines), slices.Clone(owner.lines)
	for _, r := range []*rig{owner, standby, newcomer} {
		r.feed(rows[6000:]...)
		r.run(nil, 10*hour)
		r.expect(want...)
		if left := r.stages[len(r.stages)-1].tables[0].networks.sessions.Len(); left > 0 {
			t.Errorf("%d networks are left in the index", left)
		}
	}
}
