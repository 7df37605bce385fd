package console

import (
	"cmp"
	"regexp"
	"strings"
)

// maxLinkedKey is the longest key that goes into an address, which proxies and browsers bound too.
const maxLinkedKey = 2 << 10

// keyText returns a key as addresses and forms have it. Where those are empty there is no key, so the empty one has quotes.
func keyText(key string) string { return cmp.Or(key, `""`) }

func keyLink(key string) link {
	if len(key) > maxLinkedKey {
		return link{Text: key}
	}
	return link{key, address("key", "key", key)}
}

// A timeline is the way to a rule's story. A server tells it from its journal. A cluster has none, so it needs a command.
type timeline struct{ Rule, Address, Command string }

// timeline takes an empty key or time for none.
func (r *request) timeline(rule, key, at string) timeline {
	if len(key) > maxLinkedKey {
		key = "" // the story of all keys has that one too
	}
	if serverOf(r.cluster) != nil {
		return timeline{Rule: rule, Address: address("v1/why", "rule", rule, "key", key, "at", at)}
	}
	command := "cep why PROGRAM FILE… --rule " + rule
	if key != "" {
		command += " --key=" + forShell(key)
	}
	if at != "" {
		command += " --at " + at
	}
	return timeline{Rule: rule, Command: command}
}

var plainWord = regexp.MustCompile(`^[\w.,:@/+-]+$`)

// forShell quotes a key, which is a stranger's text, so that it stays one word when the command is pasted.
func forShell(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
