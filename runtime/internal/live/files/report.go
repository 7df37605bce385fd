package files

import (
	"bufio"
	"fmt"
)

// terminalReports is how many reports on files a terminal is shown. More would only push the first out of sight.
const terminalReports = 50

// A reporter prints a line for each finding. If that fails there is nowhere to say so, and the exit code still tells.
type reporter struct {
	out   *bufio.Writer
	limit int64 // 0 for none
	count int64
}

func newReporter(j *job) *reporter {
	r := &reporter{out: bufio.NewWriter(j.Reports)}
	if j.progress.enabled() {
		r.limit = terminalReports
	}
	return r
}

func (r *reporter) add(place, cause string) {
	if r.count++; r.limit == 0 || r.count <= r.limit {
		fmt.Fprintf(r.out, "%s: %s\n", place, cause)
	}
}

func (r *reporter) flush() { _ = r.out.Flush() }

func (r *reporter) close() {
	if r.limit > 0 && r.count > r.limit {
		fmt.Fprintf(r.out, "and %d more; to see all, send standard error to a file\n", r.count-r.limit)
	}
	r.flush()
}
