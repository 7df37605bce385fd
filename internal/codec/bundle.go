package codec

import (
	"bytes"
	"errors"

	"cep/internal/wire"
)

// A bundle is how `cep send` gives a server the messages of several channels at once, so that none of the channels seems
// silent meanwhile. It is bundleMagic, and then for each channel its name and its [Rows], as package wire writes them.
// No text starts with a zero.
const bundleMagic = "\x00cep bundle 1\n"

// maxBundled is as many channels as a position can tell apart.
const maxBundled = 1 << 16

// Bundled are one channel's messages in a bundle.
type Bundled struct {
	Channel string
	Rows    Rows // made by [Rows.WithMessage]
}

// Bundle returns the bundle of some channels' messages.
func Bundle(all []Bundled) []byte {
	w := wire.Writer{Buf: []byte(bundleMagic)}
	for _, b := range all {
		w.Text(b.Channel)
		w.Bytes(b.Rows)
	}
	return w.Buf
}

// IsBundle reports whether a body starts as a bundle does.
func IsBundle(body []byte) bool { return bytes.HasPrefix(body, []byte(bundleMagic)) }

// ReadBundle returns what a bundle holds, which borrows it.
func ReadBundle(body []byte) (all []Bundled, err error) {
	for r := wire.NewReader(bytes.TrimPrefix(body, []byte(bundleMagic))); r.More(); {
		b := Bundled{r.Text(), r.Bytes()}
		if r.Err() != nil || len(all) == maxBundled || !b.Rows.areMessages() {
			return nil, errors.New("the body starts as those of `cep send` do, but is damaged")
		}
		all = append(all, b)
	}
	return all, nil
}

// areMessages reports whether rows that come from outside are whole messages.
func (rows Rows) areMessages() bool {
	r := wire.NewReader(rows)
	if r.Uint() != rowsOfMessages {
		return false
	}
	for r.More() {
		r.Int() // the number
		if r.Bool() {
			r.Bytes() // the key
		}
		r.Int() // the two times
		r.Int()
		for range 2*r.Len() + 1 { // the properties, and the payload
			r.Bytes()
		}
	}
	return r.Err() == nil
}
