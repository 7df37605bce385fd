package differential

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cep/runtime/internal/console/story"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/workers"
	"cep/runtime/internal/live/driver"
	"cep/stdlib"
)

// pastShare says for how many of the usual seeds there is one whose past is gone through again.
const pastShare = 90

func TestWhatIsResetAndWarmedGoesOnAsIfItNeverWas(t *testing.T) {
	checkLive(t, usualSeeds/pastShare, func(l *liveTrial) (outcome, error) {
		past, err := driver.New(l.program, l.replaying(nil))
		if err != nil {
			return outcome{}, err
		}
		defer past.Close()
		l.applied = func(entry []byte) error {
			if err := applyStored(past, entry); err != nil || l.random.IntN(8) > 0 {
				return err
			}
			return l.resetAndWarm(past)
		}
		return l.run()
	})
}

// replaying returns the options of a driver that publishes nothing, and may have a listener.
func (l *liveTrial) replaying(listener *story.Listener) driver.Options {
	o := driver.Options{Pool: workers.New(1, 0), Disk: l.disk, Memory: 1 << 30}
	o.Output = func(_ *driver.Driver, ran engine.Batch, _ *engine.Output) error {
		if listener != nil {
			listener.Ran(ran.Unpack())
		}
		return nil
	}
	if listener != nil {
		o.Trace = listener.Hear
	}
	return o
}

func applyStored(d *driver.Driver, entry []byte) error {
	e, err := driver.DecodeEntry(entry)
	if err == nil {
		_, err = d.Apply(e)
	}
	return err
}

func (l *liveTrial) resetAndWarm(past *driver.Driver) error {
	var reset []string
	for _, owner := range l.program.Owners() {
		if l.random.IntN(2) == 0 {
			reset = append(reset, owner.Name)
		}
	}
	edit, err := engine.NewEdit(l.driver.Program, l.program, engine.EditOptions{Reset: reset})
	if err != nil {
		return err
	}
	next, err := l.driver.Switch(edit)
	if err != nil {
		return err
	}
	l.driver.Close()
	l.driver, l.chain = next, nil
	return cmp.Or(next.Warm(edit, past), l.checkpoint())
}

// A stretch is a full checkpoint, and the entries up to the next.
type stretch struct{ records, entries [][]byte }

// A story that goes on from stored states, as at deploys, counts what one of a single run does. It can start at any of them.
func TestAStoryGoesOnOverStoredStates(t *testing.T) {
	checkLive(t, usualSeeds/pastShare, func(l *liveTrial) (outcome, error) {
		var whole stretch
		var stretches []stretch
		l.applied = func(entry []byte) error {
			if whole.records == nil {
				whole.records = slices.Clone(l.chain)
				stretches = []stretch{whole}
			}
			last := &stretches[len(stretches)-1]
			if whole.entries, last.entries = append(whole.entries, entry), append(last.entries, entry); l.random.IntN(8) > 0 {
				return nil
			}
			l.chain = nil
			err := l.checkpoint()
			stretches = append(stretches, stretch{records: slices.Clone(l.chain)})
			return err
		}
		o, err := l.run()
		if err != nil || len(l.net.Rules) == 0 {
			return o, err
		}
		rule := l.random.IntN(len(l.net.Rules))
		want, errWhole := l.summary(rule, whole)
		got, errCut := l.summary(rule, stretches...)
		_, errLater := l.summary(rule, stretches[len(stretches)/2:]...)
		r := l.net.Rules[rule]
		isOpen := r.When != nil && r.When.For > 0 // a key that is forgotten meanwhile is taken to be waiting, or to be reset
		if err = cmp.Or(errWhole, errCut, errLater); err == nil && !isOpen && !slices.Equal(got, want) {
			err = fmt.Errorf("the story of %s has\n%q\nwant\n%q", r.Name, got, want)
		}
		return o, err
	})
}

// dependsOnCuts matches the counts of a `when`'s tests that changed nothing. An engine that tells no story spares itself
// those, so a state that it has stored within an instant does not ask for that instant's.
var dependsOnCuts = regexp.MustCompile(`at \d+ readings?|not shown`)

// summary returns that of a rule's story, without the lines that say where each stretch began.
func (l *liveTrial) summary(rule int, stretches ...stretch) (lines []string, err error) {
	listener := story.NewListener(l.net, stdlib.Standard(), story.Question{Rule: rule}, func(engine.Position) string { return "" })
	for _, s := range stretches {
		d, err := recoverFrom(s.records, l.replaying(listener))
		if err != nil {
			return nil, err
		}
		err = listener.Resume(d.Program.Net, rule, d.Version, d.Clock().Time, d.TellHeld)
		for _, entry := range s.entries {
			err = cmp.Or(err, applyStored(d, entry))
		}
		if d.Close(); err != nil {
			return nil, err
		}
	}
	var text strings.Builder
	err = listener.Story(l.Until).WriteText(&text)
	head, _, _ := strings.Cut(text.String(), "\n\n")
	lines = slices.DeleteFunc(strings.Split(strings.TrimSpace(head), "\n"), dependsOnCuts.MatchString)
	return lines[:len(lines)-len(stretches)], err
}
