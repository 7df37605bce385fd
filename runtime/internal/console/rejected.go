package console

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"cep/internal/codec"
)

// cures has, for each reason, what helps in general. A row's cause adds what is particular to it.
var cures = map[string]string{
	"late":          "Give the channel a longer `lateness`, or have the sender send sooner. The overview has the lateness that was needed.",
	"malformed":     "Mend the sender, or change the declaration to fit, and send the row again. `cepc infer` proposes one from a sample.",
	"ahead":         "If the sender's clock is right, check the time's `@format` and `@zone`. Then send the row again.",
	"too-large":     "Send a smaller event, or have the rules read or emit less of it.",
	"fault":         "Change the rule so that it stays within the limit. The other rules and keys went on.",
	"deploy":        "Send it again, with a time after the switch.",
	"lost":          "These rows are gone. Have the source keep its data for longer than cep may be down.",
	"undeliverable": "Mend the destination, or what the rule emits. cep does not send this result again.",
}

type rejectedView struct {
	Total     figure
	Reason    string
	Reasons   []string
	Rows      []rejectedRow
	Paging    paging
	HasFailed bool // so an empty list proves nothing
}

// A rejectedRow is the line of a codec.Rejection, read back.
type rejectedRow struct {
	codec.Rejection
	Seq    uint64 `json:"-"`
	Text   string `json:"payload"`
	Base64 string `json:"payload_base64"`
}

func rejectedPage(r *request) page {
	const title = "Rejected"
	if r.withheld != "" {
		return page{Title: title, Notice: r.withheld}
	}
	s, err := searchOf(r.query)
	if err != nil {
		return page{Title: title, Notice: err.Error(), code: http.StatusBadRequest}
	}
	v := rejectedView{Total: rejectedFigure(r.cluster.Counts), Reason: r.query.Get("reason"), Reasons: slices.Sorted(maps.Keys(cures))}
	v.Rows, err = r.findRejected(s, v.Reason)
	v.Paging, v.HasFailed = r.paging("rejected", s), err != nil
	return page{Title: title, IsLive: s.isLive(), Notice: noticeOf(err), Body: v}
}

// findRejected returns the newest rows of a reason, or of any.
func (r *request) findRejected(s *search, reason string) (found []rejectedRow, err error) {
	member := fmt.Appendf(nil, `"reason":%q`, reason) // a row's own text cannot pass for it, since its quotes are escaped
	err = r.subject.Rejected(r.ctx, s.before, func(seq uint64, line []byte) bool {
		if !s.goesOn(seq, line) {
			return false
		}
		if reason == "" || bytes.Contains(line, member) {
			row := rejectedRow{Seq: seq}
			_ = json.Unmarshal(line, &row) // cep wrote the line
			found = append(found, row)
			s.wanted--
		}
		return true
	})
	return found, err
}

func (r rejectedRow) Cure() string { return cures[r.Reason] }

// Place says where the row came from, if from anywhere.
func (r rejectedRow) Place() string {
	switch {
	case r.Partition != nil:
		return fmt.Sprintf("%s, partition %d, message %s", r.Topic, *r.Partition, r.Message)
	case r.Line > 0:
		return fmt.Sprintf("%s, line %d", r.File, r.Line)
	}
	return cmp.Or(r.File, r.Topic)
}
