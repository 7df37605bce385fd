package infer

import (
	"fmt"
	"regexp"
	"strings"

	"cep/lang/value"
)

var (
	// localNumber has a comma, or separators between its thousands, or a currency or percent sign.
	localNumber = regexp.MustCompile(`^-?(\p{Sc} ?[0-9.,]+|[0-9.,]+\pZ?[\p{Sc}%]|[0-9]+([.'\pZ][0-9]{3})*,[0-9.,]+|` +
		`[1-9][0-9]{0,2}((['\pZ][0-9]{3})+(\.[0-9]+)?|(\.[0-9]{3}){2}))$`)
	// groupedNumber is a fraction in some countries, and a thousand times as much in others.
	groupedNumber = regexp.MustCompile(`^-?[1-9][0-9]{0,2}\.[0-9]{3}$`)
)

// numbers is what has been seen of how a shape's values spell numbers.
type numbers struct {
	plain, local               int    // how many values are numbers, and how many are texts that localNumber matches
	firstLocal, firstOtherText string // cut short
	firstGrouped               string
	decimalPoint               bool // a number shows that points do not set off thousands
}

func (n *numbers) add(text string, sort sorts) {
	first := func(kept *string) {
		if *kept == "" {
			*kept = fmt.Sprintf("%.40s", text)
		}
	}
	switch {
	case sort&(bools|texts) == 0:
		n.plain++
		if n.decimalPoint {
			return
		}
		if groupedNumber.MatchString(text) {
			first(&n.firstGrouped)
		} else {
			n.decimalPoint = sort == floats || len(strings.TrimPrefix(text, "-")) > 3
		}
	case localNumber.MatchString(text):
		n.local++
		first(&n.firstLocal)
	default:
		first(&n.firstOtherText)
	}
}

// numberNotes says why values that are mostly numbers are not read as numbers, or may be read as the wrong ones.
func (s *shape) numberNotes() []string {
	n, kind := &s.numbers, s.kind()
	switch mostly := 2*(n.plain+n.local) > s.values; {
	case kind == value.Float && s.fromCSV && n.firstGrouped != "" && !n.decimalPoint:
		return []string{"that the point in " + n.firstGrouped + " does not set off thousands is a guess"}
	case kind != value.String || !mostly:
		return nil
	case n.local > 0:
		return []string{"values such as " + literal(n.firstLocal) + " are text; strings.replace and float() make numbers of them"}
	}
	return []string{"most values are numbers, but not " + literal(n.firstOtherText) + "; if that means no value, use @missing"}
}
