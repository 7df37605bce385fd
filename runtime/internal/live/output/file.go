package output

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"cep/runtime/internal/live"
	"cep/runtime/internal/live/inode"
)

// Lines are appended, the file is synced, and then the progress is stored, with a mark of where the file ended.
// After a crash the file may have more than that: whole lines, half a line, and what others have written. Nothing is
// ever cut. Each result is looked for in that surplus, and only what is missing is written, be it the rest of a line.

// A mark is a place in a file. It is stored as JSON.
type mark struct {
	Inode  uint64 `json:"inode"`
	Offset int64  `json:"offset"`
	Sum    uint32 `json:"sum"` // of the bytes just before that, by which a copy is known and a rewritten file is not
}

// markAt returns the mark of an offset, or the zero mark if the file is shorter.
func markAt(file *os.File, offset int64) mark {
	const summed = 256
	last := make([]byte, min(offset, summed))
	_, errRead := file.ReadAt(last, offset-int64(len(last)))
	info, errStat := file.Stat()
	if errRead != nil || errStat != nil {
		return mark{}
	}
	return mark{inode.Of(file.Name(), info).Number, offset, crc32.ChecksumIEEE(last)}
}

// isIn reports whether a file has the bytes before the mark.
func (m mark) isIn(file *os.File) bool {
	found := markAt(file, m.Offset)
	return found != mark{} && found.Sum == m.Sum
}

// A writer appends to whichever file has a path.
type writer struct {
	path    string
	from    live.Outbox
	file    *os.File
	mark    mark     // as it was last stored
	surplus *surplus // nil once all of it has been looked through
}

func (l *Lines) toFile(ctx context.Context, from live.Outbox) error {
	w := &writer{path: l.Path, from: from}
	defer w.close()
	if err := w.start(); err != nil {
		return explain(err)
	}
	// An earlier failure is over if it does not come again at once, even if there is nothing to write.
	defer time.AfterFunc(time.Second, func() { from.Report(nil) }).Stop()
	return l.each(ctx, from, func(lines [][]byte, through uint64) error {
		if err := w.write(lines); err != nil {
			return explain(err)
		}
		return w.store(through)
	})
}

func (w *writer) close() {
	if w.file != nil {
		_ = w.file.Close() // All that counts has been synced.
	}
	w.surplus.close()
}

func (w *writer) start() error {
	if err := w.open(); err != nil {
		return err
	}
	seq, note := w.from.Progress()
	if note == "" {
		return w.store(seq)
	}
	if err := json.Unmarshal([]byte(note), &w.mark); err != nil {
		return fmt.Errorf("its stored progress is damaged: %w", err)
	}
	var err error
	w.surplus, err = findSurplus(w.path, w.mark)
	return err
}

func (w *writer) open() error {
	file, err := os.OpenFile(w.path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	if w.file != nil {
		_ = w.file.Close()
	}
	w.file = file
	// The name of a new file must outlast a crash too. Not every folder can be synced, or even opened.
	if folder, err := os.Open(filepath.Dir(w.path)); err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
	return nil
}

// store keeps the progress, with the place from which later results may already be in a file.
func (w *writer) store(seq uint64) error {
	if w.surplus != nil {
		w.mark = w.surplus.mark()
	} else if info, err := w.file.Stat(); err != nil {
		return explain(err)
	} else {
		w.mark = markAt(w.file, info.Size())
	}
	note, _ := json.Marshal(w.mark) // Every mark can be encoded.
	return w.from.Done(seq, string(note))
}

func (w *writer) write(lines [][]byte) error {
	if len(lines) == 0 {
		return nil
	}
	all := len(lines)
	for len(lines) > 0 && w.surplus != nil {
		if isThere, err := w.surplus.find(lines[0]); err != nil {
			return err
		} else if isThere {
			lines = lines[1:]
		} else {
			w.surplus.close()
			w.surplus = nil
		}
	}
	if len(lines) == 0 {
		return w.sync()
	}
	if err := w.followRotation(); err != nil {
		return err
	}
	// A file that is new or truncated is marked before it is written to.
	// But a new mark would hide the lines that were just found in the surplus, of which nothing has been stored yet.
	if seq, _ := w.from.Progress(); len(lines) == all && markAt(w.file, w.mark.Offset) != w.mark {
		if err := w.store(seq); err != nil {
			return err
		}
	}
	text, err := w.joinOn(lines)
	if err != nil {
		return err
	}
	_, err = w.file.Write(text)
	return cmp.Or(err, w.sync())
}

func (w *writer) sync() error {
	if err := w.file.Sync(); !errors.Is(err, syscall.EINVAL) { // which says that the file system has nothing to sync
		return err
	}
	return nil
}

// followRotation opens the file anew if it has been renamed or deleted.
func (w *writer) followRotation() error {
	own, err := w.file.Stat()
	if err != nil {
		return err
	}
	if named, err := os.Stat(w.path); err != nil || !os.SameFile(own, named) {
		return w.open()
	}
	return nil
}

// joinOn returns the text that puts some lines at the end of the file. If that is half of the first, it is completed.
// Half of any other line is left as a line of its own.
func (w *writer) joinOn(lines [][]byte) ([]byte, error) {
	info, err := w.file.Stat()
	if err != nil {
		return nil, err
	}
	last := make([]byte, min(info.Size(), int64(len(lines[0])+1)))
	if _, err := w.file.ReadAt(last, info.Size()-int64(len(last))); err != nil {
		return nil, err
	}
	half, text := last[bytes.LastIndexByte(last, '\n')+1:], bytes.Join(lines, nil)
	if !bytes.HasPrefix(lines[0], half) {
		return append([]byte{'\n'}, text...), nil
	}
	return text[len(half):], nil
}
