package console

import (
	"slices"
	"strings"
	"sync"

	"cep/compiler/network"
	"cep/internal/phrase"
	"cep/internal/spell"
	"cep/lang/diag"
	"cep/lang/parser"
)

// maxSource is how many characters of a rule are shown.
const maxSource = 100_000

// A source is a rule's text, cut up for colouring.
type source struct {
	Pieces    []piece
	IsSpelled bool // from the compiled rule, for want of its author's text
}

// sources finds the texts of rules. A program that was stored or deployed is a .cepx file, which has none.
// But the process's own files mostly have the same rules, and a fingerprint tells whether they do.
type sources struct {
	recompile func() (*network.Network, error)

	mu      sync.Mutex
	running *network.Network  // the program that texts is for
	texts   map[string]string // by the rule's name
}

func (s *sources) of(running *network.Network, rule int) source {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running != running {
		s.running, s.texts = running, sharedTexts(running, s.written(running))
	}
	text, isWritten := s.texts[running.Rules[rule].Name]
	if !isWritten {
		text = spell.Rule(running.Program, running.Rules[rule])
	}
	return source{colour(phrase.Short(text, maxSource)), !isWritten}
}

// written returns a program with texts if there is one to be had.
func (s *sources) written(running *network.Network) *network.Network {
	if running.Texts == nil && s.recompile != nil {
		if own, err := s.recompile(); err == nil { // files that are being edited are no fault of the running program
			return own
		}
	}
	return running
}

// sharedTexts returns the texts of those written rules that are also running.
func sharedTexts(running, written *network.Network) map[string]string {
	type identity struct {
		fingerprint network.Fingerprint
		meta        string
		priority    int
	}
	identityOf := func(net *network.Network, i int) identity {
		return identity{net.Plans[i].Fingerprint, net.Rules[i].Meta, net.Rules[i].Priority}
	}
	runs, texts := map[identity]bool{}, map[string]string{}
	for i := range running.Rules {
		runs[identityOf(running, i)] = true
	}
	for i, text := range written.Texts {
		if runs[identityOf(written, i)] {
			texts[written.Rules[i].Name] = text
		}
	}
	return texts
}

var keywords = strings.Fields(`rule by global on then next any no unless within deadline reuse with over when for every offset gap while until
	let where throttle emit set each timeout clear ttl priority zone and or not in if else`)

func colour(text string) (pieces []piece) {
	end := 0
	for _, token := range parser.Tokens(diag.NewFile("", text)) {
		if class := classOf(token.Source(), text[:token.Start], text[token.End:]); class != "" {
			pieces = append(pieces, piece{Text: text[end:token.Start]}, piece{class, token.Source()})
			end = token.End
		}
	}
	return append(pieces, piece{Text: text[end:]})
}

// classOf looks around a word, since a keyword may also name a field.
func classOf(token, before, after string) string {
	switch {
	case strings.HasPrefix(token, "//") || strings.HasPrefix(token, "/*"):
		return "comment"
	case strings.IndexAny(token, "\"`0123456789") == 0:
		return "literal"
	case slices.Contains(keywords, token) && !strings.HasSuffix(before, ".") && strings.IndexAny(after, ":.,") != 0:
		return "keyword"
	}
	return ""
}
