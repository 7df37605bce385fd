package reference

import (
	"encoding/base64"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"cep/lang/value"
)

// matchers take a pattern, or a list of them.
var matchers = []string{
	"strings.contains", "strings.starts_with", "strings.ends_with", "strings.like", "strings.glob", "regex.match", "net.in_cidr",
}

// matches tries each pattern by itself.
func (in scope) matches(name string, text, pattern value.Value) value.Value {
	switch {
	case pattern.Kind() == value.List:
		if name == "net.in_cidr" && in.matches(name, text, value.OfString("::/0")).IsMissing() {
			return missing // as it is for one network, since the text is no address
		}
		return value.OfBool(slices.ContainsFunc(pattern.Elems(), func(item value.Value) bool {
			return !item.IsMissing() && in.matches(name, text, item).Bool()
		}))
	case name == "strings.glob":
		wild := strings.NewReplacer(`\\`, `\\`, `\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern.Str()))
		return value.OfBool(regexp.MustCompile("(?is)^" + wild + "$").MatchString(text.Str()))
	}
	return in.callShared(name, []value.Value{text, pattern}, []*value.Type{value.Of(value.String), value.Of(value.String)})
}

// groups returns the named groups that took part in the first match.
func groups(text, pattern string) value.Value {
	expression := regexp.MustCompile(pattern)
	found := expression.FindStringSubmatchIndex(text)
	if found == nil {
		return missing
	}
	named := map[string]value.Value{}
	for i, name := range expression.SubexpNames() {
		if name != "" && found[2*i] >= 0 {
			named[name] = value.OfString(text[found[2*i]:found[2*i+1]])
		}
	}
	return value.OfMap(named)
}

var decoders = map[string]func(string) (string, error){
	"url.decode": url.QueryUnescape,
	"net.canonical": func(text string) (string, error) {
		address, err := netip.ParseAddr(strings.TrimSpace(text))
		return address.Unmap().String(), err
	},
	"base64.decode": func(text string) (_ string, err error) {
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding, base64.RawStdEncoding, base64.RawURLEncoding} {
			var plain []byte
			if plain, err = encoding.DecodeString(strings.TrimSpace(text)); err == nil {
				return string(plain), nil
			}
		}
		return "", err
	},
}

func decoded(function, text string) value.Value {
	if plain, err := decoders[function](text); err == nil && utf8.ValidString(plain) {
		return value.OfString(plain)
	}
	return missing
}
