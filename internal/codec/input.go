package codec

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxZstdWindow is the most that the zstd command itself accepts unasked.
const maxZstdWindow = 128 << 20

// An input is the text of a stream, into which one can look ahead before reading it.
type input struct {
	r       io.Reader
	ahead   []byte
	err     error // what r returned after ahead
	release func()
}

// How compressed streams start.
const gzipMagic, zstdMagic = "\x1f\x8b", "\x28\xb5"

// IsCompressed reports whether a stream that starts so is one that [Decompress] undoes.
func IsCompressed(start []byte) bool {
	return bytes.HasPrefix(start, []byte(gzipMagic)) || bytes.HasPrefix(start, []byte(zstdMagic))
}

// Decompress undoes a stream's compression, if it has any. Release frees what that has taken.
func Decompress(r io.Reader) (text *bufio.Reader, release func(), err error) {
	raw := bufio.NewReader(r)
	switch magic, _ := raw.Peek(2); string(magic) {
	case gzipMagic:
		z, err := gzip.NewReader(raw)
		if err != nil {
			return nil, nil, damaged("gzip", err)
		}
		return bufio.NewReader(decompressor{z, "gzip"}), func() {}, nil
	case zstdMagic:
		z, err := zstd.NewReader(raw, zstd.WithDecoderMaxWindow(maxZstdWindow), zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, nil, damaged("zstd", err)
		}
		return bufio.NewReader(decompressor{z, "zstd"}), z.Close, nil
	}
	return raw, func() {}, nil
}

// open undoes a stream's compression, and its encoding if that has a byte-order mark.
func open(r io.Reader) (*input, error) {
	text, release, err := Decompress(r)
	if err != nil {
		return nil, err
	}
	first, err := text.Peek(1)
	in := &input{r: text, err: err, release: release}
	if err == nil && first[0] >= utf8.RuneSelf { // no mark starts in ASCII, and plain files are spared a copy
		in.r = transform.NewReader(text, unicode.BOMOverride(transform.Nop))
	}
	return in, nil
}

// A decompressor words the errors of a compressed stream.
type decompressor struct {
	io.Reader
	format string
}

func (d decompressor) Read(p []byte) (int, error) {
	n, err := d.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(d.format, err)
	}
	return n, err
}

func damaged(format string, err error) error {
	return fmt.Errorf("the %s data is cut off or damaged (%s)", format, err.Error())
}

func (in *input) Read(p []byte) (n int, err error) {
	if len(in.ahead) > 0 {
		n = copy(p, in.ahead)
		in.ahead = in.ahead[n:]
		if len(in.ahead) == 0 {
			in.ahead = nil
		}
		return n, nil
	}
	if in.err == nil {
		n, in.err = in.r.Read(p)
	}
	return n, in.err
}

// has looks ahead until it has the byte at i, and reports whether there is one within the length of a row.
func (in *input) has(i int) bool {
	for i >= len(in.ahead) && len(in.ahead) < maxRow && in.err == nil {
		size := len(in.ahead)
		in.ahead = slices.Grow(in.ahead, max(1, 4096-size)) // a short input needs no more to find its end
		var n int
		n, in.err = in.r.Read(in.ahead[size:cap(in.ahead)])
		in.ahead = in.ahead[:size+n]
	}
	return i < len(in.ahead)
}

// nonSpace returns the first byte from i on that is not space, and its place. The byte is 0 if there is none.
func (in *input) nonSpace(i int) (byte, int) {
	for in.has(i) && isSpace(in.ahead[i]) {
		i++
	}
	return at(borrow(in.ahead), i), i
}

// afterMark returns the place of the next text from i on, past space and the byte-order mark of a file that was joined on.
func (in *input) afterMark(i int) int {
	if first, start := in.nonSpace(i); first == byteOrderMark[0] {
		i = start + len(byteOrderMark)
	}
	_, i = in.nonSpace(i)
	return i
}

// line returns the line that starts at i, without its line break, and where the next one starts.
func (in *input) line(start int, newline byte) (string, int) {
	end := start
	for in.has(end) && in.ahead[end] != newline {
		end++
	}
	return string(bytes.TrimSuffix(in.ahead[start:end], []byte("\r"))), min(end+1, len(in.ahead))
}

// newline returns the byte that ends lines, which is CR in files from spreadsheets on a Mac.
func (in *input) newline(start int) byte {
	for i := start + 1; in.has(i) && in.ahead[i] != '\n'; i++ {
		if in.ahead[i-1] == '\r' && in.ahead[i] != '\r' {
			return '\r'
		}
	}
	return '\n'
}

// newlineOfLog is newline for text whose lines may hold a CR, as a progress bar writes one.
func (in *input) newlineOfLog(start int) byte {
	for i := start; i < start+headSize && in.has(i); i++ {
		if in.ahead[i] == '\n' {
			return '\n'
		}
	}
	return in.newline(start)
}

// A peeker reads an input without using it up.
type peeker struct {
	in *input
	at int
}

var errFarAhead = errors.New("too far ahead")

func (p *peeker) Read(b []byte) (int, error) {
	if !p.in.has(p.at) {
		if p.in.err == nil {
			return 0, errFarAhead
		}
		return 0, p.in.err
	}
	n := copy(b, p.in.ahead[p.at:])
	p.at += n
	return n, nil
}

const byteOrderMark = "\ufeff"
