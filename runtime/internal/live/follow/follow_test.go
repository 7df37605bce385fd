package follow

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"cep/runtime/internal/live"
)

// upAndDown runs a test in which the follower sees what happens, and one in which it is down for that.
func upAndDown(t *testing.T, name string, test func(b *bench, perhapsStop func())) {
	t.Run("up", func(t *testing.T) { test(newBench(t, name), func() {}) })
	t.Run("down", func(t *testing.T) {
		b := newBench(t, name)
		test(b, b.stop)
	})
}

func TestOlderFilesGoFirstAndOnlyTheNewestHoldsTheClock(t *testing.T) {
	b := newBench(t, "a.log*")
	b.write("a.log", lines("d"))
	b.write("a.log.1", lines("c"))
	b.write("a.log.10.gz", packed(".gz", lines("a")))
	b.write("a.log.2.zst", packed(".zst", strings.TrimSpace(lines("b"))))
	b.ahead = map[int]bool{0: true, 1: true, 2: true, 3: true}
	b.expect("")
	b.expectHolders("a.log! a.log.1! a.log.10.gz! a.log.2.zst!")
	b.ahead = nil
	b.expect("a b c d")
	b.expectHolders("a.log")
	b.stop()
	b.expect("a b c d")
	b.expectHolders("a.log")
}

func TestTheRenamedFileHoldsTheClockUntilItsWriterMovesOn(t *testing.T) {
	b := newBench(t, "a.log")
	b.expect("")
	b.expectHolders("whole")
	b.expectProblem("there is no file a.log yet")
	b.write("a.log", lines("a"))
	b.expect("a")
	b.rename("a.log", "a.log.1")
	b.write("a.log", "")
	b.write("a.log.1", lines("b"))
	b.expect("a b")
	b.expectHolders("a.log.1")
	b.write("a.log", lines("c"))
	b.expect("a b c")
	b.expectHolders("a.log")
	b.write("a.log.1", lines("d"))
	b.expect("a b c d")
	b.expectHolders("a.log")
	b.expectProblem("")
}

func TestFilesThatAreWrittenAtOnceAllHoldTheClock(t *testing.T) {
	b := newBench(t, "*")
	for _, name := range []string{"node-1.log", "node-2.log", "app-2026-03-01.log", "app-2026-03-02.log", "gone.log.1"} {
		b.write(name, lines("same"+name[:1]+strings.Repeat("2", strings.Count(name, "02."))))
	}
	b.write("empty.log", "")
	b.settle(linger)
	b.expect("samea samea2 sameg samen samen")
	b.expectHolders("app-2026-03-02.log empty.log node-1.log node-2.log")
}

func TestAFileThatIsAheadWaitsForTheOthers(t *testing.T) {
	b := newBench(t, "*.log")
	b.write("a.log", lines("a"))
	b.write("b.log", lines("b"))
	b.ahead = map[int]bool{0: true}
	b.expect("b")
	b.expectHolders("a.log! b.log")
}

func TestAPlainNameCatchesUpWithRotationsButNotWithHistory(t *testing.T) {
	b := newBench(t, "a.log")
	b.write("a.log.1", lines("history"))
	b.write("a.log", lines("a"))
	b.expect("a")
	b.stop()
	b.write("a.log.4.gz", packed(".gz", b.read("a.log.1")))
	b.write("a.log.3.gz", packed(".gz", lines("a b")))
	b.remove("a.log.1")
	b.remove("a.log")
	b.write("a.log.2.gz", packed(".gz", lines("c")))
	b.write("a.log.1", lines("d"))
	b.write("a.log", lines("e"))
	b.expect("a b c d e")
	b.settle(time.Minute)
	b.expectProblem("")
}

func TestAFileIsFoundUnderAnyName(t *testing.T) {
	upAndDown(t, "a.log", func(b *bench, perhapsStop func()) {
		b.write("a.log", lines("a"))
		b.expect("a")
		perhapsStop()
		b.write("a.log", lines("b"))
		b.rename("a.log", "yesterday")
		b.write("a.log", lines("c"))
		b.expect("a b c")
		b.settle(2 * lingerLong)
		b.settle(time.Minute)
		b.expectProblem("")
		if parts := b.parts(); len(parts) != 2 {
			b.Errorf("it still knows %v", parts)
		}
	})
}

func TestALossIsReported(t *testing.T) {
	upAndDown(t, "a.log", func(b *bench, perhapsStop func()) {
		b.write("a.log", lines("a b"))
		b.expect("a b")
		perhapsStop()
		b.write("a.log", lines("lost"))
		b.truncate("a.log")
		b.write("a.log", lines("c d e f"))
		b.settle(time.Second)
		b.expect("a b c d e f")
		b.expectProblem("a.log was truncated, removed or moved away after 2 lines")
		if !slices.ContainsFunc(slices.Concat(b.puts...), func(p live.Piece) bool { return p.Lost != "" }) {
			b.Error("the loss is not among the rejected")
		}
		b.settle(2 * lossShown)
		b.expectProblem("")
	})
}

func TestAFileThatIsReplacedByALongerOneGoesOn(t *testing.T) {
	upAndDown(t, "a.log", func(b *bench, perhapsStop func()) {
		b.write("a.log", lines("a"))
		b.expect("a")
		perhapsStop()
		b.write("next", lines("a b"))
		b.rename("next", "a.log")
		b.expect("a b")
	})
}

func TestAWriterThatDoesNotAppendLeavesNULs(t *testing.T) {
	upAndDown(t, "a.log", func(b *bench, perhapsStop func()) {
		b.write("a.log", lines("a"))
		b.expect("a")
		for i, id := range []string{"b", "c"} {
			perhapsStop()
			text := b.read("a.log")
			b.write(fmt.Sprintf("a.log.%d.gz", 2-i), packed(".gz", text))
			b.truncate("a.log")
			b.write("a.log", strings.Repeat("\x00", len(text))+lines(id))
			b.expect("a b c"[:3+2*i])
		}
	})
}

func TestHalfALineWaitsUntilItsFileIsRotatedAndLeftAlone(t *testing.T) {
	b := newBench(t, "a.log")
	b.write("a.log", lines("a")+strings.TrimSpace(lines("b")))
	b.settle(time.Hour)
	b.expect("a")
	b.rename("a.log", "a.log.1")
	b.write("a.log", lines("c"))
	b.expect("a c")
	b.expectHolders("a.log a.log.1!")
	b.settle(linger)
	b.expect("a c b")
	b.expectHolders("a.log")
}

func TestNamesMayChangeBetweenStarts(t *testing.T) {
	b := newBench(t, "a.log", "a.log.1", "b.log")
	b.write("a.log.1", lines("a"))
	b.write("a.log", lines("b"))
	b.write("b.log", lines("c"))
	b.expect("a b c")
	for _, names := range [][]string{{"a.log*"}, {"a.log"}, {"*", "a.log", "./b.log"}} {
		b.stop()
		b.names = names
		b.settle(time.Hour)
		b.expect("a b c")
		b.expectProblem("")
	}
}

func TestAFolderThatIsAwayForAWhile(t *testing.T) {
	b := newBench(t, "disk/a.log")
	b.must(os.Mkdir(b.path("disk"), 0o700))
	b.write("disk/a.log", lines("a"))
	b.expect("a")
	b.stop()
	b.rename("disk", "away")
	b.settle(time.Hour)
	b.rename("away", "disk")
	b.write("disk/a.log", lines("b"))
	b.expect("a b")
}

func TestLinks(t *testing.T) {
	upAndDown(t, "links/*.log", func(b *bench, perhapsStop func()) {
		b.must(os.Mkdir(b.path("links"), 0o700))
		b.write("0.log", lines("a"))
		b.must(os.Symlink("../0.log", b.path("links/a.log")))
		b.must(os.Symlink("../0.log", b.path("links/same.log")))
		b.must(os.Symlink("nowhere", b.path("links/broken.log")))
		b.must(syscall.Mkfifo(b.path("links/pipe.log"), 0o600))
		b.expect("a")
		perhapsStop()
		b.write("0.log", lines("b"))
		b.rename("0.log", "0.log.20260301-090000")
		b.write("0.log", lines("c"))
		b.expect("a b c")
		b.expectHolders("a.log")
	})
}

func TestStartingNow(t *testing.T) {
	b := newBench(t, "a.csv*")
	const header, at = "id,at\n", ",2026-03-01T09:00:00Z\n"
	b.start.Now = true
	b.write("a.csv.1.gz", packed(".gz", header+"older"+at))
	b.write("a.csv", header+"old"+at+"half")
	b.expect("")
	b.write("a.csv", at+"bad\n")
	b.expect("half bad:4")
	b.stop()
	b.rename("a.csv", "a.csv.0")
	b.write("a.csv", header+"new"+at)
	b.expect("half bad:4 new")
}

func TestStartingAtATime(t *testing.T) {
	b := newBench(t, "a.log*")
	b.start.Time = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC).UnixNano()
	early := strings.ReplaceAll(lines("early"), "T09", "T08")
	b.write("a.log.1", early)
	b.write("a.log", "\n"+early+early)
	b.expect("")
	b.stop()
	b.start = Start{}
	b.write("a.log", early+lines("a")+early+"bad\n")
	b.expect("a early bad:7")
}

func TestWhatCannotBeFollowed(t *testing.T) {
	folder := t.TempDir()
	pipe := filepath.Join(folder, "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	for i := range maxFiles + 1 {
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprint("f", i)), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for name, want := range map[string]string{
		"-": "cep send", pipe: "is not a file", "": "is empty", "a[": "is not a glob", "**/a.log": "any depth", folder + "/f*": "more than the 4096 files",
	} {
		if _, err := New([]string{name}, Start{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", name, err, want)
		}
	}
}

func TestFamilies(t *testing.T) {
	for own, family := range map[string]string{
		"a.log.1": "a.log", "a.log.12.gz": "a.log", "syslog-20260301.zst": "syslog", "a.log.2026-03-01": "a.log", "a.log.old": "a.log",
		"a.1.log": "a.log", "a-2026-03-01T09-00-00.000.log.gz": "a.log", "u_ex20260301.log": "u_ex.log", "a.log.gz": "a.log",
		"node-1.log": "node-1.log", "node-1.log.2": "node-1.log", "10.0.0.1.log": "10.0.0.1.log",
	} {
		if got := nameOf("/logs/" + own).family; got != "/logs/"+family {
			t.Errorf("%s is of %s, want %s", own, got, family)
		}
	}
}
