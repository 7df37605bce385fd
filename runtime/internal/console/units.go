package console

import (
	"fmt"
	"time"

	"cep/internal/phrase"
)

// none stands in a cell that has no value, so that columns can still be told apart by their spaces.
const none = "-"

func rate(perSecond float64) string {
	if perSecond > 0 && perSecond < 9.95 {
		return fmt.Sprintf("%.1f/s", perSecond)
	}
	return phrase.Number(int64(perSecond+0.5)) + "/s"
}

func size(bytes int64) string {
	if bytes < 1024 {
		return phrase.Number(bytes) + " B"
	}
	units := []string{"KiB", "MiB", "GiB", "TiB"}
	amount := float64(bytes) / 1024
	for amount >= 1024 && len(units) > 1 {
		amount, units = amount/1024, units[1:]
	}
	return fmt.Sprintf("%.1f %s", amount, units[0])
}

func share(part, whole int64) string {
	if whole == 0 {
		return none
	}
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(whole))
}

// span spells a duration as a program would, with the precision that its length deserves.
func span(d time.Duration) string {
	precision := time.Second
	switch d = max(d, 0); {
	case d < time.Second:
		precision = time.Millisecond
	case d >= 24*time.Hour:
		precision = time.Hour
	case d >= time.Hour:
		precision = time.Minute
	}
	return phrase.Duration(int64(d.Truncate(precision)))
}
