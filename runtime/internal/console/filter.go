package console

import (
	"bytes"
	"encoding/json"
	"net/url"
	"path"
	"slices"
	"strings"

	"cep/runtime/internal/live"
)

// A filter picks results. What is empty picks all.
type filter struct {
	Rule string // a name, or a glob as --rule takes
	Key  string
	Meta string // as hasTag takes it
}

func filterOf(query url.Values) filter {
	return filter{Rule: strings.TrimSpace(query.Get("rule")), Key: query.Get("key"), Meta: strings.TrimSpace(query.Get("meta"))}
}

func (f filter) IsEmpty() bool { return f == filter{} }

// matcher returns the filter's test, which serves one goroutine.
func (f filter) matcher() func(live.Result) bool {
	hasMeta := metaMatcher(f.Meta)
	return func(r live.Result) bool {
		return (f.Rule == "" || isMatch(f.Rule, r.Rule)) && (f.Key == "" || isKey(f.Key, r.Key)) && (f.Meta == "" || hasMeta(r.Line))
	}
}

func isMatch(glob, name string) bool {
	matches, _ := path.Match(glob, name) // a broken glob matches nothing
	return matches
}

// isKey also takes a key of several parts as one types it: ann,web1 for ["ann","web1"].
func isKey(typed, key string) bool {
	if strings.HasPrefix(key, "[") && typed == strings.ReplaceAll(strings.Trim(key, "[]"), `"`, "") {
		return true
	}
	return typed == keyText(key)
}

// metaMatcher returns a test of a result's own meta, which is that of its rule as it then was. The meta ends the line,
// so lines that end alike get the same answer, and few need to be parsed.
func metaMatcher(wanted string) func(line []byte) bool {
	answers := map[string]bool{}
	return func(line []byte) bool {
		at := bytes.Index(line, []byte(`,"meta":`))
		if at < 0 {
			return false
		}
		answer, isKnown := answers[string(line[at:])]
		if !isKnown {
			answer = hasTag(tagsOf(parseResult(line).Meta), wanted)
			answers[string(line[at:])] = answer
		}
		return answer
	}
}

// A tag is one value of a @meta. Each element of a list is one, and a nested name has dots.
type tag struct{ Name, Value string }

func (t tag) String() string { return t.Name + "=" + t.Value }

// hasTag takes NAME=VALUE, or a name or a value alone.
func hasTag(tags []tag, wanted string) bool {
	name, value, isPair := strings.Cut(wanted, "=")
	pair := tag{strings.TrimSpace(name), strings.Trim(value, ` "`)}
	return slices.ContainsFunc(tags, func(t tag) bool {
		return t.Name == wanted || t.Value == wanted || t.String() == wanted || isPair && t == pair
	})
}

func tagsOf(meta []byte) []tag { return appendTags(nil, "", meta) }

func appendTags(tags []tag, name string, text json.RawMessage) []tag {
	var elements []json.RawMessage
	switch {
	case len(text) == 0:
	case text[0] == '{':
		for member, value := range members(text) {
			tags = appendTags(tags, strings.TrimPrefix(name+"."+member, "."), value)
		}
	case text[0] == '[' && json.Unmarshal(text, &elements) == nil:
		for _, element := range elements {
			tags = appendTags(tags, name, element)
		}
	default:
		tags = append(tags, tag{name, unquoted(text)})
	}
	return tags
}
