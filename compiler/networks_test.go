package compiler_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"cep/compiler"
	"cep/compiler/eval"
	"cep/lang/value"
	"cep/stdlib"
)

func withNetworks(rows string) ([]byte, error) {
	cepx, _, err := compiler.Compile(fstest.MapFS{
		"nets.csv": {Data: []byte("cidr,site\n" + rows)},
		"rules.cep": {Data: []byte(`
			event Net { cidr: string?  site: string }
			table nets: Net by network(cidr) from "nets.csv"
			event Hit { at: time @time  ip: string  site: string? = nets[ip].site }
			rule r { on h: Hit emit Seen { site: h.site } }`)},
	}, []string{"rules.cep"}, compiler.Options{})
	return cepx, err
}

func TestAFixedTableGivesTheNarrowestNetwork(t *testing.T) {
	cepx, err := withNetworks("10.0.0.0/8,replaced\n10.4.0.0/22,lab\n10.4.0.7,printer\n,keyless\n::ffff:10.1.2.3/104,corp\n2001:db8::/48,six\n")
	if err != nil {
		t.Fatal(err)
	}
	net, err := compiler.Load(cepx)
	if err != nil {
		t.Fatal(err)
	}
	site := eval.NewCompiler(net.Program, stdlib.Standard()).Func(net.Types[1].Fields[2].Computed)
	for ip, want := range map[string]string{
		"10.4.0.7": "printer", "10.4.3.255": "lab", "::ffff:10.4.0.0": "lab", "10.4.4.0": "corp", "2001:DB8:0::9%eth0": "six",
		"11.0.0.0": "", "2001:db8:1::": "", "10.4.0.0/22": "", "": "",
	} {
		if got := site(&eval.Env{This: value.OfRecord([]value.Value{{}, value.OfString(ip)})}); got.Str() != want {
			t.Errorf("%q is in %q, want %q", ip, got.Str(), want)
		}
	}
}

func TestAFixedRowThatIsNoNetworkDoesNotCompile(t *testing.T) {
	const want = "nets.csv:3: field `cidr`: \"10.4/22\" is not a network: write an address and a length"
	if _, err := withNetworks("10.0.0.0/8,corp\n10.4/22,lab\n"); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}
