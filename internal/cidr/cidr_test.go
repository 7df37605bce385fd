package cidr

import (
	"maps"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
)

var spellings = map[string]string{
	"10.1.0.0/16": "10.1.0.0/16", "10.1.2.3/16\t": "10.1.0.0/16", "::ffff:10.1.2.3/112": "10.1.0.0/16", "::FFFF:a01:0/112": "10.1.0.0/16",
	"10.1.2.3": "10.1.2.3/32", "::ffff:10.1.2.3": "10.1.2.3/32", "::ffff:0:0/96": "0.0.0.0/0", "::ffff:0:0/95": "::fffe:0:0/95",
	"2001:DB8:0::9/32": "2001:db8::/32", "fe80::1%eth0": "fe80::1/128", "::/0": "::/0",
	"": "", "10.1/16": "", "10.1.0.0/33": "", "10.1.0.0/": "", "010.1.0.0/16": "", "10.1.0.0/255.255.0.0": "", "fe80::1%eth0/64": "",
}

func TestAllSpellingsOfANetworkGiveOneKey(t *testing.T) {
	for text, want := range spellings {
		if got, err := Key(text); (err != nil) != (want == "") || err == nil && got.String() != want {
			t.Errorf("%q gives %v and %v, want %q", text, got, err, want)
		}
	}
}

// FuzzKey checks that a key's own spelling gives it back, since a live table stores that, and that it holds its address.
func FuzzKey(f *testing.F) {
	for text := range spellings {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		key, err := Key(text)
		if err != nil {
			return
		}
		if again, err := Key(key.String()); err != nil || again != key {
			t.Errorf("%q gives %v, which gives %v and %v", text, key, again, err)
		}
		if address, ok := Address(key.Addr().String()); !ok || !key.Contains(address) {
			t.Errorf("%q gives %v, which does not hold %v", text, key, address)
		}
	})
}

// randomAddress has few bits set, so that networks often hold each other.
func randomAddress(rng *rand.Rand) netip.Addr {
	bytes := make([]byte, []int{4, 16}[rng.IntN(2)])
	for range rng.IntN(3) {
		bytes[rng.IntN(len(bytes))] |= 1 << (rng.IntN(2) * 7)
	}
	address, _ := netip.AddrFromSlice(bytes)
	return address
}

func TestAMapAgreesWithASearchOfAllNetworks(t *testing.T) {
	rng, m, plain := rand.New(rand.NewPCG(1, 0)), new(Map[int]), make(map[netip.Prefix]int)
	for step := 1; step <= 3000; step++ {
		address := randomAddress(rng)
		network := netip.PrefixFrom(address, rng.IntN(address.BitLen()+1)).Masked()
		if rng.IntN(3) == 0 {
			m.Delete(network)
			delete(plain, network)
		} else {
			m.Put(network, step)
			plain[network] = step
		}
		if m.Len() != len(plain) || m.Get(network) != plain[network] {
			t.Fatalf("step %d: %d networks, and %d for %v; want %d and %d", step, m.Len(), m.Get(network), network, len(plain), plain[network])
		}
		address = randomAddress(rng)
		holding := slices.DeleteFunc(slices.Collect(maps.Keys(plain)), func(n netip.Prefix) bool { return !n.Contains(address) })
		slices.SortFunc(holding, func(a, b netip.Prefix) int { return b.Bits() - a.Bits() })
		var want []int
		for _, n := range holding {
			want = append(want, plain[n])
		}
		narrowest, found := m.Narrowest(address)
		if got := slices.Collect(m.Holding(address)); !slices.Equal(got, want) || found != (want != nil) || found && narrowest != want[0] {
			t.Fatalf("step %d: %v is in %v, of which the narrowest is %d; want %v", step, address, got, narrowest, want)
		}
	}
}
