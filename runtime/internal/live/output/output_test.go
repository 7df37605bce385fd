package output

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"cep/runtime/internal/live"
)

var errEmpty, errCrash = errors.New("no more results"), errors.New("crashed")

// An outbox hands over its results two at a time, and then ends the delivery.
type outbox struct {
	live.Outbox
	count   uint64
	seq     uint64
	note    string
	crashAt uint64 // Done fails from this number on, unless it is 0
	between func(after uint64)
}

func line(seq uint64) string { return fmt.Sprintf(`{"id":"%d"}`+"\n", seq) }

func text(from, to uint64) (text string) {
	for seq := from; seq <= to; seq++ {
		text += line(seq)
	}
	return text
}

func (o *outbox) Progress() (uint64, string) { return o.seq, o.note }
func (o *outbox) Report(error)               {}

func (o *outbox) Read(_ context.Context, after uint64) (results []live.Result, through uint64, _ error) {
	if o.between != nil {
		o.between(after)
	}
	if after == o.count {
		return nil, 0, errEmpty
	}
	for through = after; through < min(after+2, o.count); through++ {
		results = append(results, live.Result{Seq: through + 1, Channel: []string{"odd", "even"}[through%2], Line: []byte(line(through + 1))})
	}
	return results, through, nil
}

func (o *outbox) Done(seq uint64, note string) error {
	if o.crashAt > 0 && seq >= o.crashAt {
		return errCrash
	}
	o.seq, o.note = seq, note
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func deliver(t *testing.T, path string, from *outbox, want error) {
	t.Helper()
	if err := (&Lines{Path: path, Channels: []string{""}}).Deliver(t.Context(), from); !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func expect(t *testing.T, path, want string) {
	t.Helper()
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds\n%q, want\n%q", filepath.Base(path), got, want)
	}
}

func TestEachResultOnceWhereverAWriteIsCutOff(t *testing.T) {
	for _, before := range []string{"", text(3, 4), "half a line"} {
		for kept := range len(text(3, 4)) + 1 {
			t.Run(fmt.Sprint(len(before), "+", kept), func(t *testing.T) {
				t.Parallel()
				path, from := filepath.Join(t.TempDir(), "out"), &outbox{count: 5, crashAt: 4}
				must(t, os.WriteFile(path, []byte(before), 0o600))
				start := strings.Replace(before, "line", "line\n", 1)
				deliver(t, path, from, errCrash)
				must(t, os.Truncate(path, int64(len(start+text(1, 2))+kept)))
				deliver(t, path, from, errCrash)
				from.crashAt = 0
				deliver(t, path, from, errEmpty)
				expect(t, path, start+text(1, 5))
			})
		}
	}
}

func TestWhatHappensToTheFileAfterACrash(t *testing.T) {
	write := func(path, text string) error { return os.WriteFile(path, []byte(text), 0o600) }
	for name, c := range map[string]struct {
		happen func(path string) error
		want   string
	}{
		"renamed":   {func(p string) error { return os.Rename(p, p+"-old") }, text(5, 5)},
		"copied":    {func(p string) error { return errors.Join(write(p+".1", text(1, 4)), write(p, "")) }, text(5, 5)},
		"deleted":   {os.Remove, text(3, 5)},
		"rewritten": {func(p string) error { return write(p, strings.Repeat("other\n", 9)) }, strings.Repeat("other\n", 9) + text(3, 5)},
		"shared": {
			func(p string) error { return write(p, text(1, 3)+strings.Repeat("x", 9000)+"\n"+line(4)+"half") },
			text(1, 3) + strings.Repeat("x", 9000) + "\n" + line(4) + "half\n" + line(5),
		},
	} {
		t.Run(name, func(t *testing.T) {
			path, from := filepath.Join(t.TempDir(), "out"), &outbox{count: 5, crashAt: 4}
			deliver(t, path, from, errCrash)
			must(t, c.happen(path))
			from.crashAt = 0
			deliver(t, path, from, errEmpty)
			expect(t, path, c.want)
		})
	}
}

func TestRotationUnderTheWriterAndThenACrash(t *testing.T) {
	for _, rotate := range []func(string) error{
		os.Remove, func(p string) error { return os.Rename(p, p+".1") }, func(p string) error { return os.Truncate(p, 0) },
	} {
		path, from := filepath.Join(t.TempDir(), "out"), &outbox{count: 5, crashAt: 4}
		from.between = func(after uint64) {
			if after == 2 {
				must(t, rotate(path))
			}
		}
		deliver(t, path, from, errCrash)
		from.crashAt, from.between = 0, nil
		deliver(t, path, from, errEmpty)
		expect(t, path, text(3, 5))
	}
}

func TestOnlyItsChannels(t *testing.T) {
	var out strings.Builder
	from := &outbox{count: 4}
	_ = (&Lines{Stream: &out, Channels: []string{"odd"}}).Deliver(t.Context(), from)
	if out.String() != line(1)+line(3) || from.seq != 4 {
		t.Errorf("got %q, up to %d", &out, from.seq)
	}
}

func TestAFullDiskLosesNothing(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip(err)
	}
	from := &outbox{count: 2}
	err := (&Lines{Path: "/dev/full", Channels: []string{""}}).Deliver(t.Context(), from)
	if !strings.Contains(fmt.Sprint(err), "once there is room") || from.seq != 0 {
		t.Errorf("got %v, up to %d", err, from.seq)
	}
}

func TestAPipe(t *testing.T) {
	pipe, from := &Lines{Path: filepath.Join(t.TempDir(), "pipe"), Channels: []string{""}}, &outbox{count: 4}
	must(t, syscall.Mkfifo(pipe.Path, 0o600))
	if err := pipe.Deliver(t.Context(), from); !strings.Contains(fmt.Sprint(err), "nothing reads the pipe") {
		t.Fatal(err)
	}
	reader, err := os.OpenFile(pipe.Path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	must(t, err)
	var first string
	from.between = func(after uint64) {
		if after == 2 {
			first, _ = bufio.NewReader(reader).ReadString('\n')
			must(t, reader.Close())
		}
	}
	if err := pipe.Deliver(t.Context(), from); !strings.Contains(fmt.Sprint(err), "its reader has gone") || first != line(1) || from.seq != 2 {
		t.Errorf("got %v after %q, up to %d", err, first, from.seq)
	}
}
