package member

import (
	"net"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/serf/serf"
)

// In these stories a node joins (+), dies (!) or leaves (-). Its name is a letter, its port, and its zone if it has one.
func TestWhoIsLost(t *testing.T) {
	kinds := map[byte]serf.EventType{'+': serf.EventMemberJoin, '!': serf.EventMemberFailed, '-': serf.EventMemberLeave}
	for story, want := range map[string]string{
		"+a1 !a1":                 "a",
		"+a1 -a1":                 "",
		"+a1 !a1 -a1":             "",
		"+a1 +b2 !a1 !b2 +b2":     "a",
		"+a1 +b2 !a1 !b2 +c3":     "b",
		"+a1 !a1 +b2 !b2 +c3 !c3": "c",
		"+a1 +b1 !a1":             "",
		"+a1 +b1 !a1 !b1":         "b",
		"+a1eu !a1eu +b2":         "a",
		"+a1eu !a1eu +b2eu":       "",
	} {
		var r roster
		for word := range strings.FieldsSeq(story) {
			m := serf.Member{Name: word[1:2], Addr: net.IPv4(127, 0, 0, 1), Port: uint16(word[2]), Tags: map[string]string{tagZone: word[3:]}}
			r.note(serf.MemberEvent{Type: kinds[word[0]], Members: []serf.Member{m}}, time.Time{})
		}
		got := ""
		for _, l := range r.read() {
			got += l.Name
		}
		if got != want {
			t.Errorf("after %s, %q are lost, want %q", story, got, want)
		}
	}
}
