package follow

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"cep/runtime/internal/live/inode"
)

const (
	// headSize and tailSize are how much of a file tells it from others: of its beginning, and just before an offset.
	headSize, tailSize = 32 << 10, 1 << 10
	// maxZstdWindow is the most that the zstd command itself accepts unasked.
	maxZstdWindow = 128 << 20
)

// A revision changes when its file does.
type revision struct {
	size    int64
	changed time.Time
}

func revisionOf(info fs.FileInfo) revision { return revision{info.Size(), info.ModTime()} }

// A content is an open file, read as what was written to it: unpacked, and without the NULs that stand before that
// when a file is truncated under a writer that does not append. Offsets count from there.
type content struct {
	file *os.File
	id   inode.ID
	revision
	isDeleted bool
	packing   string // gzip, zstd or nothing
	padding   int64  // the NULs of a file that is not packed
}

func openContent(path string) (*content, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // in case it has become a pipe
	if err != nil {
		return nil, err
	}
	c := &content{file: file}
	if err := c.stat(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	c.sniff()
	return c, nil
}

func (c *content) close() { _ = c.file.Close() }

func (c *content) stat() error {
	info, err := c.file.Stat()
	if err == nil {
		c.id, c.revision, c.isDeleted = inode.Of(c.file.Name(), info), revisionOf(info), inode.IsDeleted(info)
	}
	return err
}

// sniff finds how the file is packed or padded.
func (c *content) sniff() {
	r := bufio.NewReader(io.NewSectionReader(c.file, 0, c.size))
	magic, _ := r.Peek(2)
	c.packing = map[string]string{"\x1f\x8b": "gzip", "\x28\xb5": "zstd"}[string(magic)]
	c.padding = skipNULs(r)
}

func skipNULs(r *bufio.Reader) (skipped int64) {
	for {
		block, _ := r.Peek(r.Size())
		n, _ := r.Discard(len(block) - len(bytes.TrimLeft(block, "\x00")))
		skipped += int64(n)
		if n == 0 {
			return skipped
		}
	}
}

// length is how much there is to read, if it is not packed.
func (c *content) length() int64 { return c.size - c.padding }

// from returns what it held from an offset on, when it was last looked at.
func (c *content) from(offset int64) io.Reader {
	if c.packing == "" {
		return io.NewSectionReader(c.file, c.padding+offset, max(0, c.length()-offset))
	}
	unpacked, err := c.unpack(io.NewSectionReader(c.file, 0, c.size))
	if err != nil {
		return failed{damage{c.packing, err}}
	}
	r := bufio.NewReader(unpacker{unpacked, c.packing})
	skipNULs(r)
	if _, err := io.CopyN(io.Discard, r, offset); err != nil {
		return failed{err}
	}
	return r
}

func (c *content) unpack(r io.Reader) (io.Reader, error) {
	if c.packing == "gzip" {
		return gzip.NewReader(r)
	}
	// With no goroutines of its own, it need not be closed.
	return zstd.NewReader(bufio.NewReader(r), zstd.WithDecoderMaxWindow(maxZstdWindow), zstd.WithDecoderConcurrency(1))
}

// An unpacker words the errors of a packed file.
type unpacker struct {
	io.Reader
	packing string
}

func (u unpacker) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damage{u.packing, err}
	}
	return n, err
}

// A damage is also what a file shows while it is still being packed.
type damage struct {
	packing string
	cause   error
}

func (d damage) Error() string {
	return fmt.Sprintf("the %s data is cut off or damaged (%s)", d.packing, d.cause)
}

// bytesAt returns as many of some bytes as it has.
func (c *content) bytesAt(offset, size int64) []byte {
	if c.packing == "" {
		size = max(0, min(size, c.length()-offset))
	}
	buffer := make([]byte, size)
	n, _ := io.ReadFull(c.from(offset), buffer)
	return buffer[:n]
}

func (c *content) beginning() []byte { return c.bytesAt(0, headSize) }

// tailAt returns the tail that ends at an offset, and whether the file is that long.
func (c *content) tailAt(end int64) (tail, bool) {
	size := min(end, tailSize)
	last := c.bytesAt(end-size, size)
	return tail{end, crc32.ChecksumIEEE(last)}, int64(len(last)) == size
}

// A tail is the checksum of the bytes just before an offset.
type tail struct {
	End int64  `json:"end"`
	Sum uint32 `json:"sum"`
}

// A head is checksums of a file's beginning: up to the end of each of its first eight lines, then of the sixteenth,
// the thirty-second and so on, and last up to headSize. So a file's head only grows, and can be compared with that of
// a shorter copy. Files that share a header differ from their first row on.
type head []uint32

func headOf(beginning []byte) (h head) {
	const each = 8
	var sum uint32
	n := 0
	for line := range bytes.Lines(beginning) {
		n++
		sum = crc32.Update(sum, crc32.IEEETable, line)
		if line[len(line)-1] == '\n' && (n <= each || n&(n-1) == 0) {
			h = append(h, sum)
		}
	}
	if len(beginning) == headSize {
		h = append(h, sum)
	}
	return h
}

func (h head) agrees(other head) bool { return h.extends(other) || other.extends(h) }

// extends reports whether a file could have grown from one with the other head.
func (h head) extends(other head) bool {
	return len(h) >= len(other) && slices.Equal(h[:len(other)], other)
}

// failed is a reader with nothing but an error.
type failed struct{ err error }

func (f failed) Read([]byte) (int, error) { return 0, f.err }
