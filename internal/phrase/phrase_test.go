package phrase

import (
	"math"
	"testing"
)

func TestPhrases(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Time(1_500_000_000), "1970-01-01T00:00:01.5Z"},
		{Duration(5400e9), "1h30m"},
		{Number(999), "999"},
		{Number(-100), "-100"},
		{Number(1000), "1,000"},
		{Number(int64(math.MinInt64)), "-9,223,372,036,854,775,808"},
		{Count(0, "row"), "0 rows"},
		{Count(1, "row"), "1 row"},
		{Count(2500, "late event"), "2,500 late events"},
		{Short("città", 5), "città"},
		{Short("città!", 5), "città…"},
		{Short("", 0), ""},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
