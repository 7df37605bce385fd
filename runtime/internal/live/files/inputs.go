package files

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/internal/codec"
	"cep/runtime/internal/engine"
)

// maxInputs bounds the files of one run, each of which may be open at once with a megabyte of buffers.
const maxInputs = 4096

// An Input is a file or a pipe, and the channel that it feeds.
type Input struct {
	name    string
	channel int
	regular bool     // a file, which has an end and can be read again
	size    int64    // of a regular file
	arrival int64    // the time of its rows that have none, if it is a regular file that may have such
	leftOut []string // what else is in its folder, if it is the first of one
	open    func() (io.ReadCloser, error)
}

// place names a row of the input.
func (in Input) place(pos engine.Position) string { return fmt.Sprintf("%s:%d", in.name, pos.Entry) }

// inputAt returns the input of a row. Parts count from 1, since 0 is a state file's.
func (o Options) inputAt(pos engine.Position) Input { return o.Inputs[pos.Part-1] }

// A UsageError blames the way in which the inputs were named.
type UsageError string

func (e UsageError) Error() string { return string(e) }

func usagef(format string, args ...any) error { return UsageError(fmt.Sprintf(format, args...)) }

// Inputs resolves a command's arguments, each FILE or CHANNEL=FILE. The FILE `-`, or none at all, is stdin,
// and a folder stands for the data files in it.
func Inputs(net *network.Network, args []string, stdin io.Reader) ([]Input, error) {
	if len(args) == 0 {
		args = []string{"-"}
	}
	if err := checkCount(len(args)); err != nil {
		return nil, err
	}
	var inputs []Input
	stdinTaken := false
	for _, arg := range args {
		channel, path, err := splitChannel(net, arg)
		if err != nil {
			return nil, err
		}
		var found []Input
		switch {
		case path != "-":
			found, err = fileInputs(path)
		case stdinTaken:
			err = usagef("standard input is named twice")
		default:
			found, stdinTaken = []Input{standardInput(stdin)}, true
		}
		if err := cmp.Or(err, checkCount(len(inputs)+len(found))); err != nil {
			return nil, err
		}
		for _, in := range found {
			in.channel = channel
			inputs = append(inputs, in)
		}
	}
	slices.SortStableFunc(inputs, func(a, b Input) int { return a.channel - b.channel })
	return inputs, nil
}

func checkCount(files int) error {
	if files > maxInputs {
		return usagef("%d files are more than the %d that one run reads; join some of them", files, maxInputs)
	}
	return nil
}

// splitChannel returns the channel that an argument names or implies, and its path.
func splitChannel(net *network.Network, arg string) (channel int, path string, err error) {
	name, path, named := strings.Cut(arg, "=")
	var inbound []string
	for i, c := range net.Channels {
		if c.From == "" {
			continue
		}
		if named && c.Name == name {
			return i, path, nil
		}
		inbound, channel = append(inbound, c.Name), i
	}
	// A path may hold an equals sign too, as in day=1/part.csv.
	_, absent := os.Stat(arg)
	switch {
	case len(inbound) == 0:
		err = usagef("the program reads no events")
	case named && absent != nil && !strings.ContainsAny(name, `/\.`):
		err = usagef("%s: there is no such file, and no channel %q; the program reads %s", arg, name, strings.Join(inbound, ", "))
	case len(inbound) > 1:
		err = usagef("the program reads several channels (%s), so name each file's, as in %s=%s", strings.Join(inbound, ", "), inbound[0], arg)
	}
	return channel, arg, err
}

// fileInputs returns a file, or the data files in a folder.
func fileInputs(path string) ([]Input, error) {
	paths, others, err := codec.DataFiles(path)
	if err != nil {
		return nil, err
	}
	inputs := make([]Input, len(paths))
	for i, path := range paths {
		if inputs[i], err = fileInput(path); err != nil {
			return nil, err
		}
	}
	for _, name := range others {
		inputs[0].leftOut = append(inputs[0].leftOut, fmt.Sprintf("%q", filepath.Join(path, name)))
	}
	return inputs, nil
}

func fileInput(path string) (Input, error) {
	info, err := os.Stat(path)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return Input{}, fmt.Errorf("%s: %w", path, cause.Err)
	} else if err != nil {
		return Input{}, err
	}
	if info.IsDir() {
		return Input{}, fmt.Errorf("%s is a folder; name the files in it", path)
	}
	open := func() (io.ReadCloser, error) { return os.Open(path) }
	return Input{name: path, regular: info.Mode().IsRegular(), size: info.Size(), open: open}, nil
}

// standardInput is live, unless the shell has redirected it from a file.
func standardInput(stdin io.Reader) Input {
	in := Input{name: "stdin", open: func() (io.ReadCloser, error) { return io.NopCloser(stdin), nil }}
	file, ok := stdin.(*os.File)
	if !ok {
		return in
	}
	info, statErr := file.Stat()
	start, seekErr := file.Seek(0, io.SeekCurrent)
	if statErr == nil && seekErr == nil && info.Mode().IsRegular() {
		in.regular, in.size = true, info.Size()-start
		in.open = func() (io.ReadCloser, error) {
			return io.NopCloser(io.NewSectionReader(file, start, math.MaxInt64-start)), nil
		}
	}
	return in
}
