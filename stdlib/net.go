package stdlib

import (
	"net/netip"
	"slices"

	"cep/internal/cidr"
	"cep/lang/value"
)

func netFunctions() []Function {
	ip, network := param("ip", stringType), prepared("cidr", cidr.Network)
	return []Function{{
		Name: "net.in_cidr",
		Doc: "Whether an IPv4 or IPv6 address is in a network, or in any of a list. " +
			"An IPv4 address written as `::ffff:a.b.c.d` counts as IPv4. Missing if the text is not an address.",
		Signatures: []Signature{
			total(optional(boolType), testingAddress(inNetwork), ip, network),
			total(optional(boolType), testingAddress(inAnyNetwork), ip, listOf(network, mapNetworks)),
		},
		Examples: []Example{
			{`net.in_cidr("10.1.2.3", "10.1.0.0/16")`, `true`},
			{`net.in_cidr("::ffff:10.1.2.3", "10.1.0.0/16")`, `true`},
			{`net.in_cidr("2001:db8::9", ["10.0.0.0/8", "2001:db8::/32"])`, `true`},
			{`net.in_cidr("unknown", "10.1.0.0/16")`, `null`},
		},
	}, {
		Name: "net.canonical",
		Doc: "One spelling for an address: IPv6 in lower case and as short as it can be, and `::ffff:a.b.c.d` as IPv4. " +
			"A zone such as `%eth0` is dropped. Missing if the text is not an address.",
		Signatures: []Signature{total(optional(stringType), canonicalAddress, ip)},
		Examples: []Example{
			{`net.canonical("2001:DB8:0:0::09")`, `"2001:db8::9"`},
			{`net.canonical("::ffff:10.1.2.3")`, `"10.1.2.3"`},
			{`net.canonical("10.1.2")`, `null`},
		},
	}, {
		Name: "net.is_private",
		Doc: "Whether an address is in 10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16 or fc00::/7. " +
			"Loopback and link-local addresses are not. Missing if the text is not an address.",
		Signatures: []Signature{
			total(optional(boolType), testingAddress(func(_ *Call, address netip.Addr) bool { return address.IsPrivate() }), ip),
		},
		Examples: []Example{{`net.is_private("192.168.1.20")`, `true`}, {`net.is_private("203.0.113.9")`, `false`}},
	}}
}

func testingAddress(test func(*Call, netip.Addr) bool) func(*Call) value.Value {
	return func(c *Call) value.Value {
		address, ok := cidr.Address(c.Args[0].Str())
		if !ok {
			return missing
		}
		return value.OfBool(test(c, address))
	}
}

func canonicalAddress(c *Call) value.Value {
	address, ok := cidr.Address(c.Args[0].Str())
	if !ok {
		return missing
	}
	return value.OfString(address.String())
}

func inNetwork(c *Call, address netip.Addr) bool {
	return c.Prepared[1].(netip.Prefix).Contains(address)
}

type networkSet = cidr.Map[struct{}]

func mapNetworks(_ []string, networks []any) any {
	set := new(networkSet)
	for _, network := range networks {
		set.Put(network.(netip.Prefix), struct{}{})
	}
	return set
}

func inAnyNetwork(c *Call, address netip.Addr) bool {
	if set, ok := c.Prepared[1].(*networkSet); ok {
		_, found := set.Narrowest(address)
		return found
	}
	return slices.ContainsFunc(c.Prepared[1].([]any), func(network any) bool { return network.(netip.Prefix).Contains(address) })
}
