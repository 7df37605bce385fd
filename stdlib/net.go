package stdlib

import (
	"fmt"
	"net/netip"
	"strings"

	"cep/lang/value"
)

func netFunctions() []Function {
	ip := param("ip", stringType)
	return []Function{{
		Name: "net.in_cidr",
		Doc: "Whether an IPv4 or IPv6 address is in a network. An IPv4 address written as `::ffff:a.b.c.d` counts as IPv4. " +
			"Missing if the text is not an address.",
		Signatures: []Signature{total(optional(boolType), testingAddress(inNetwork), ip, prepared("cidr", parseNetwork))},
		Examples: []Example{
			{`net.in_cidr("10.1.2.3", "10.1.0.0/16")`, `true`},
			{`net.in_cidr("::ffff:10.1.2.3", "10.1.0.0/16")`, `true`},
			{`net.in_cidr("unknown", "10.1.0.0/16")`, `null`},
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
		address, err := netip.ParseAddr(strings.TrimSpace(c.Args[0].Str()))
		if err != nil {
			return missing
		}
		return value.OfBool(test(c, address.Unmap().WithZone("")))
	}
}

func inNetwork(c *Call, address netip.Addr) bool {
	return c.Prepared[1].(netip.Prefix).Contains(address)
}

func parseNetwork(text string) (netip.Prefix, error) {
	network, err := netip.ParsePrefix(strings.TrimSpace(text))
	if err != nil {
		return network, fmt.Errorf(`%.60q is not a network: write an address and a length, as in "10.1.0.0/16"`, text)
	}
	const mappingBits = 96 // of ::ffff:0:0, the part of IPv6 that stands for IPv4
	if network.Addr().Is4In6() && network.Bits() >= mappingBits {
		network = netip.PrefixFrom(network.Addr().Unmap(), network.Bits()-mappingBits)
	}
	return network, nil
}
