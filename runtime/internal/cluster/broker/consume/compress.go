package consume

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// codecs have their numbers in the protocol. Each writes into the room that it is given, and returns the bytes written.
var codecs = map[uint64]func(from, into []byte) (int, error){1: lz4.UncompressBlock, 2: unzlib, 3: unzstd, 4: unsnappy}

var errLonger = errors.New("it is longer than its metadata says")

// decompress returns a body, whose size the producer has stated.
func decompress(compression uint64, body []byte, size uint64) ([]byte, error) {
	codec := codecs[compression]
	switch {
	case compression == 0:
		return body, nil
	case codec == nil:
		return nil, fmt.Errorf("its compression, number %d, is not LZ4, zlib, zstd or Snappy", compression)
	case size > maxUnpacked:
		return nil, fmt.Errorf("it would have %d bytes, and the limit is %d; publish smaller batches", size, maxUnpacked)
	case size == 0:
		return nil, nil
	}
	into := make([]byte, size)
	n, err := codec(body, into)
	if err == nil && n != len(into) {
		err = fmt.Errorf("it has %d bytes, and its metadata says %d", n, size)
	}
	return into, err
}

// unzlib does not look for the stream's end, which Java's client leaves out.
func unzlib(from, into []byte) (int, error) {
	r, err := zlib.NewReader(bytes.NewReader(from))
	if err != nil {
		return 0, err
	}
	return io.ReadFull(r, into)
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

func unzstd(from, into []byte) (int, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return 0, err
	}
	out, err := decoder.DecodeAll(from, into[:0])
	return copy(into, out), err
}

func unsnappy(from, into []byte) (int, error) {
	if size, err := snappy.DecodedLen(from); err == nil && size > len(into) {
		return 0, errLonger
	}
	out, err := snappy.Decode(into, from)
	return len(out), err
}
