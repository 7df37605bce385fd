package slot

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"cep/runtime/internal/cluster/record"
)

// echoes names its version in each result.
func echoes(version int, topic string) string {
	return types + fmt.Sprintf(`channel in: Order from %q  rule echo { on Order(amount > 0) emit Echo { id, v: %d } }`, topic, version)
}

// A deployer is a rig of one slot, which is replaced from its checkpoints after every tick.
type deployer struct {
	*rig
	state [][]byte
}

func (d *deployer) advance(until int64) {
	d.rig.advance(until)
	records, _, full := d.checkpoint()
	if full {
		d.state = nil
	}
	d.state = append(d.state, records...)
	d.restore(0, d.state)
}

func (d *deployer) announce(version int) {
	d.tick.Versions = append(d.tick.Versions, record.Version{Number: version, From: record.Never})
	d.advance(d.tick.Until)
}

func (d *deployer) schedule(from int64) {
	d.advance(d.tick.Until)
	d.tick.Versions = slices.Clone(d.tick.Versions)
	d.tick.Versions[1].From = from
	d.advance(d.tick.Until)
}

func (d *deployer) switchOver() {
	d.advance(d.tick.Versions[1].From)
	d.tick.Versions = d.tick.Versions[1:]
	d.advance(d.tick.Until)
}

// wantRejects takes the reason and the payload of each.
func (r *rig) wantRejects(want ...string) {
	r.Helper()
	var got []string
	for _, reject := range r.rejects {
		got = append(got, reject.Reason.String(), string(reject.Payload))
	}
	if !slices.Equal(got, want) {
		r.Fatalf("dead letters %q, want %q", got, want)
	}
}

func TestAnEventBeyondTheSwitchIsTheNewVersionsOrADeadLetter(t *testing.T) {
	const at = now / second
	d := deployer{rig: newRig(t, 1, echoes(1, "events"), echoes(2, "events"))}
	before, unneeded, meanwhile := orderAt(at+3000, 1, "a"), fmt.Sprintf(`{"id":2,"at":%d,"text":"","amount":0}`, at+3000), orderAt(at+3000, 3, "b")
	d.take(before)
	d.take(unneeded)
	d.take(orderAt(at+4, 4, ""))
	d.announce(2)
	d.take(meanwhile)
	d.schedule((at + 5) * second)
	d.take(orderAt(at+3000, 5, ""))
	d.switchOver()
	d.advance((at + 3001) * second)
	d.wantResults(`{"id":4,"v":1}`, `{"id":5,"v":2}`)
	d.wantRejects("deploy", before, "deploy", unneeded, "deploy", meanwhile)
}

// A checkpoint has the event before any tick covers it, and the next is written when the switch has a time.
func TestAFollowerGivesAnEventToTheSameVersion(t *testing.T) {
	r := newRig(t, 1, echoes(1, "events"), echoes(2, "events"))
	r.tick.Versions = append(r.tick.Versions, record.Version{Number: 2, From: record.Never})
	r.advance(now)
	ahead := orderAt(now/second+3000, 1, "")
	r.take(ahead)
	r.deliver(r.intake.Flush().Frames)
	state, _, _ := r.checkpoint()
	r.advance(now)
	r.tick.Versions = []record.Version{r.tick.Versions[0], {Number: 2, From: now + second}}
	r.advance(now)
	later, _, _ := r.checkpoint()
	r.restore(0, append(state, later...))
	d := deployer{rig: r, state: append(state, later...)}
	d.switchOver()
	d.advance(2 * now)
	d.wantResults()
	d.wantRejects("deploy", ahead)
}

func TestOnlyTheVersionOfItsTimeRejectsAMessage(t *testing.T) {
	wrong := strings.Replace(echoes(2, "events"), "text: string", "text: bool", 1)
	d := deployer{rig: newRig(t, 1, echoes(1, "events"), wrong, echoes(3, "events"))}
	d.announce(2)
	d.take(orderAt(1, 1, "x"))
	d.schedule(10 * second)
	d.take(orderAt(9, 2, "x"))
	d.take(orderAt(10, 3, "x"))
	d.switchOver()
	d.announce(3)
	d.take(orderAt(11, 4, "x"))
	d.schedule(20 * second)
	d.take(orderAt(19, 5, "x"))
	d.take(orderAt(20, 6, "x"))
	d.switchOver()
	d.advance(now)
	d.wantResults(`{"id":1,"v":1}`, `{"id":2,"v":1}`, `{"id":6,"v":3}`)
	d.wantRejects("malformed", orderAt(10, 3, "x"), "malformed", orderAt(11, 4, "x"), "malformed", orderAt(19, 5, "x"))
}

func TestVersionsThatReadDifferentTimesAgreeOnWhoseAnEventIs(t *testing.T) {
	d := deployer{rig: newRig(t, 1, echoes(1, "events"), strings.Replace(echoes(2, "events"), `"unix"`, `"unix_ms"`, 1))}
	d.advance(second)
	d.announce(2)
	d.schedule(10 * second)
	d.take(orderAt(9, 1, ""))
	d.take(orderAt(11, 2, "")) // 11ms, to the version whose it is
	d.switchOver()
	d.wantResults(`{"id":1,"v":1}`)
	d.wantRejects("late", orderAt(11, 2, ""))
}

func TestATopicThatIsDroppedAndReadAgainLosesNothingInSilence(t *testing.T) {
	d := deployer{rig: newRig(t, 1, echoes(1, "events"), echoes(2, "others"), echoes(3, "events"))}
	d.announce(2)
	d.takeFrom(others, orderAt(1, 0, "history"))
	d.schedule(10 * second)
	d.take(orderAt(9, 1, ""))
	d.take(orderAt(10, 2, "consumed before the switch"))
	d.takeFrom(others, orderAt(10, 3, ""))
	d.switchOver()
	d.take(orderAt(11, 4, "on its way at the switch"))
	d.advance(15 * second)
	d.announce(3)
	d.take(orderAt(12, 5, "left in the subscription"))
	d.schedule(20 * second)
	d.take(orderAt(20, 6, ""))
	d.switchOver()
	d.advance(now)
	d.wantResults(`{"id":1,"v":1}`, `{"id":3,"v":2}`, `{"id":6,"v":3}`)
	d.wantRejects("deploy", orderAt(10, 2, "consumed before the switch"), "deploy", orderAt(11, 4, "on its way at the switch"),
		"deploy", orderAt(12, 5, "left in the subscription"))
}
