package program

import (
	"cep/compiler"
	"cep/compiler/network"
)

// narrow returns a program with only the wanted rules, and those that feed them through events, tables and states.
//
// Its types and channels all stay, so it reads the same rows and its clock runs the same. The rules keep their order,
// and an id depends on no other rule. So each of them gives just what it does in the whole program.
func narrow(net *network.Network, wanted func(rule string) bool) (*network.Network, error) {
	narrowed := *net.Program
	narrowed.Rules = nil
	for i, isNeeded := range withFeeders(net, wanted) {
		if isNeeded {
			narrowed.Rules = append(narrowed.Rules, net.Rules[i])
		}
	}
	return compiler.Load(network.Encode(&narrowed))
}

// withFeeders says of each rule whether it is wanted, or can make a difference to one that is.
func withFeeders(net *network.Network, wanted func(rule string) bool) []bool {
	emitters, setters := writers(net)
	needed := make([]bool, len(net.Rules))
	var pending []int
	for i, rule := range net.Rules {
		if wanted(rule.Name) {
			pending = append(pending, i)
		}
	}
	need := func(rules *[]int) {
		pending = append(pending, *rules...)
		*rules = nil // so that each list is gone through once
	}
	for ; len(pending) > 0; pending = pending[1:] {
		i := pending[0]
		if needed[i] {
			continue
		}
		needed[i] = true
		for _, source := range net.Rules[i].Sources {
			need(&emitters[source.Type])
		}
		for _, table := range net.Plans[i].Tables {
			if t := net.Tables[table]; !t.Fixed {
				need(&emitters[t.Type])
			}
		}
		for _, state := range net.Plans[i].States {
			need(&setters[state])
		}
	}
	return needed
}

// writers returns the rules that emit each type, and those that set each state or keep it alive.
func writers(net *network.Network) (emitters, setters [][]int) {
	emitters, setters = make([][]int, len(net.Types)), make([][]int, len(net.States))
	for i, rule := range net.Rules {
		for _, action := range rule.AllActions() {
			if action.Type >= 0 {
				emitters[action.Type] = append(emitters[action.Type], i)
			} else if action.State >= 0 {
				setters[action.State] = append(setters[action.State], i)
			}
		}
		for _, state := range net.Plans[i].States {
			if net.States[state].TTL != network.Forever { // the events of a rule that only reads it renew its ttl too
				setters[state] = append(setters[state], i)
			}
		}
	}
	return emitters, setters
}
