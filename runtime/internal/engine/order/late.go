package order

import (
	"fmt"
	"time"

	"cep/lang/value"
)

// longestAdvice is the most lateness that is advised. Every result waits that long, so beyond it the cure is worse than the loss.
const longestAdvice = int64(24 * time.Hour)

// AdviseLateness says which lateness would admit an event that is so far behind the newest, or that none should.
func AdviseLateness(behind int64) (advice string, admits bool) {
	if behind > longestAdvice {
		return "that is too long for results to wait, so check its time", false
	}
	return fmt.Sprintf("`lateness %s` would admit it", value.Text(value.OfDuration(behind))), true
}
