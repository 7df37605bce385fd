package lsp

import "cep/lang/parser"

// Brackets, `and` and `or` may join sources or values. The text is often half typed, so tokens have to tell which.

// startsSource reports whether a source can follow the token that stands n places to the left.
func (at site) startsSource(n int) bool {
	for {
		if at.back(n) == ":" {
			n += 2 // the source's name
		}
		switch at.back(n) {
		case "on", "then", "next", "any", "no", "unless", "and", "or", "(":
		default:
			return false
		}
		bracket, ok := at.stepsStart(n)
		if !ok || bracket == 0 {
			return ok
		}
		n = bracket + 1
	}
}

// stepsStart reports whether the tokens up to the one n places to the left could be steps, judging by those outside
// brackets. If it is an open bracket that they follow, and not `on` or `unless`, it returns the place of that.
func (at site) stepsStart(n int) (bracket int, ok bool) {
	_, clauses := parser.Keywords()
	inLaterStep := false
	for depth := 0; at.back(n) != ""; n++ {
		switch token := at.back(n); {
		case token == ")" || token == "]" || token == "}":
			depth++
		case token == "(" || token == "[" || token == "{":
			depth--
			if depth < 0 {
				return n, token == "("
			}
		case depth > 0 || at.back(n+1) == "." || n > 1 && at.back(n-1) == ":":
		case token == "on" || token == "unless":
			return 0, true
		case token == "then":
			inLaterStep = true
		case token == "if" || clauses[token] != "" || !inLaterStep && (token == "while" || token == "until"):
			return 0, false
		}
	}
	return 0, false
}
