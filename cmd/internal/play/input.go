package play

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"

	"cep/cmd/internal/golden"
	"cep/cmd/internal/program"
	"cep/compiler/network"
	"cep/internal/codec"
	"cep/internal/timefmt"
	"cep/runtime/replay"
)

// A test has one file for each channel, takes no --sort or --until, and fails on a rejected row.
// So a sample is its input only if it is that plain. Otherwise the rows that the run used are written out.

func (w *Workbench) canCopySample(r *run) bool {
	sample, o := r.document.sample, w.options.Run
	return len(sample) == 1 && golden.Extension(sample[0].Path) != "" && len(program.Inbound(r.program.Network)) == 1 &&
		!r.hasFindings && !o.Sort && !o.Until.Given()
}

// addUsedRows adds a test's input to a plan, and returns the file or the folder in its stage that can be run in its place.
func (w *Workbench) addUsedRows(ctx context.Context, p *plan, r *run, stem string) (string, error) {
	net := r.program.Network
	files := channelFiles{net: net, folder: filepath.Join(p.stage, "input"), open: map[int]*channelFile{}}
	if err := os.Mkdir(files.folder, 0o777); err != nil {
		return "", err
	}
	if err := cmp.Or(w.writeUsedRows(ctx, r, files), files.close()); err != nil {
		return "", err
	}
	entries, err := os.ReadDir(files.folder)
	if err == nil && len(entries) == 0 {
		err = errors.New("the run used no row of the sample, so there is nothing to test")
	}
	for _, entry := range entries {
		path := filepath.Join(stem, entry.Name())
		if len(program.Inbound(net)) == 1 {
			path = stem + filepath.Ext(entry.Name())
		}
		p.add(path, filepath.Join(files.folder, entry.Name()))
	}
	return files.folder, err
}

func (w *Workbench) writeUsedRows(ctx context.Context, r *run, files channelFiles) error {
	o, err := w.runOptions(r.document, files.net)
	if err != nil {
		return err
	}
	last := int64(math.MinInt64)
	_, err = replay.Rows(ctx, files.net, o, func(row replay.Row) error {
		if !row.Clock {
			last = max(last, row.Time)
		}
		return files.write(row.Channel, row.Payload)
	})
	if err != nil || !o.Until.Given() {
		return err
	}
	end := o.Until.Instant(last)
	if o.Until.Done() { // no time is the end of all, but nothing shows after the last result
		end, err = r.lastResultTime(ctx)
	}
	for channel := range files.open {
		err = cmp.Or(err, files.write(channel, codec.AppendClock(nil, max(end, last))))
	}
	return err
}

func (r *run) lastResultTime(ctx context.Context) (int64, error) {
	var last []byte
	err := r.results.each(ctx, func(line []byte) bool {
		last = append(last[:0], line...)
		return true
	})
	if err != nil || last == nil {
		return math.MinInt64, err
	}
	return timefmt.Parse(resultOf(last).Time)
}

// channelFiles writes rows to a folder, in a file for each channel that has any.
type channelFiles struct {
	net    *network.Network
	folder string
	open   map[int]*channelFile
}

type channelFile struct {
	file   *os.File
	lines  *bufio.Writer
	isText bool
}

func (c channelFiles) write(channel int, payload []byte) error {
	if c.open[channel] == nil {
		if err := c.create(channel); err != nil {
			return err
		}
	}
	f := c.open[channel]
	var line bytes.Buffer
	if !f.isText && bytes.ContainsRune(payload, '\n') && json.Compact(&line, payload) == nil {
		payload = line.Bytes()
	}
	_, err := f.lines.Write(append(payload, '\n'))
	return err
}

func (c channelFiles) create(channel int) error {
	declared := c.net.Channels[channel]
	name, isText := declared.Name+".jsonl", codec.FormatOf(c.net.Program, declared) != ""
	if isText {
		name = declared.Name + ".log"
	}
	file, err := os.Create(filepath.Join(c.folder, name))
	if err == nil {
		c.open[channel] = &channelFile{file, bufio.NewWriter(file), isText}
	}
	return err
}

func (c channelFiles) close() (err error) {
	for _, f := range c.open {
		err = cmp.Or(err, f.lines.Flush(), f.file.Close())
	}
	return err
}
