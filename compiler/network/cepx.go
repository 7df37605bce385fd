package network

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"cep/internal/wire"
)

// A .cepx file is, with numbers in little-endian order:
//
//	"CEPX"    4 bytes
//	version   4 bytes
//	length    4 bytes, of the body
//	checksum  4 bytes, the CRC-32 of the body
//	body      the table of types, and then the Program
//
// The body is made of package wire's varints, strings and values. A struct is its fields in the order of
// coder.go; a slice is a count and the elements; a pointer that may be nil is a bool and what it points at.
// Each distinct type stands once in the table, after its parts, and is named elsewhere by its place there.
//
// Nothing in it depends on where or when it was compiled, so the same program always gives the same bytes.
//
// A program is written in the earliest version that holds it, so one that uses nothing new keeps its bytes from
// release to release, and the nodes of an application that is being upgraded agree on it.
//
// Version 2 adds the kind json, the operators after OpNegate, and the parts that coder.go puts under since(2, …):
// `each`, @lenient, @pattern, @meta, @was, a channel's format, `passive` and a table of networks. It is also written for a
// program that asks for it by [Program.Version]: one that calls a later function of the library, reads $row, $received or a path
// with [*] or [-1], or has a time's layout with no year.
const (
	magic         = "CEPX"
	firstVersion  = 1
	latestVersion = 2
	headerSize    = 16
)

// ErrDamaged is wrapped by every error of [Decode] but that for a newer version.
var ErrDamaged = errors.New("not a sound .cepx file")

// Encode returns the .cepx file of a checked program.
func Encode(p *Program) []byte {
	c := newEncoder(max(firstVersion, p.Version))
	c.program(p)
	if c.needs > c.version {
		c = newEncoder(c.needs)
		c.program(p)
	}
	file := wire.Writer{Buf: make([]byte, headerSize, headerSize+binary.MaxVarintLen64+len(c.table.Buf)+len(c.out.Buf))}
	file.Len(len(c.typeNumbers))
	file.Buf = append(append(file.Buf, c.table.Buf...), c.out.Buf...)
	seal(file.Buf, c.version)
	return file.Buf
}

// seal fills in the header before a body.
func seal(file []byte, version uint32) {
	body := file[headerSize:]
	copy(file, magic)
	binary.LittleEndian.PutUint32(file[4:], version)
	binary.LittleEndian.PutUint32(file[8:], uint32(len(body)))
	binary.LittleEndian.PutUint32(file[12:], crc32.ChecksumIEEE(body))
}

// Decode reads a .cepx file. Whatever the bytes, a program that it returns is safe to plan and to run.
func Decode(file []byte) (*Program, error) {
	body, version, err := unseal(file)
	if err != nil {
		return nil, err
	}
	p := &Program{Version: version}
	c := newDecoder(bytes.Clone(body), version) // the program's strings borrow it
	c.program(p)
	if c.in.Err() != nil || c.in.More() {
		return nil, damaged("its contents do not follow the format")
	}
	if err := validate(p); err != nil {
		return nil, err
	}
	return p, nil
}

func unseal(file []byte) (body []byte, version uint32, err error) {
	if len(file) > 0 && !bytes.HasPrefix([]byte(magic), file[:min(len(file), len(magic))]) {
		return nil, 0, damaged("it does not begin as one")
	}
	if len(file) < headerSize {
		return nil, 0, damaged("it is cut short, at %d bytes", len(file))
	}
	version = binary.LittleEndian.Uint32(file[4:])
	if version < firstVersion || version > latestVersion {
		return nil, 0, fmt.Errorf("this .cepx file has format version %d, and this release reads up to version %d; compile it again, or upgrade",
			version, latestVersion)
	}
	body = file[headerSize:]
	switch size := headerSize + int64(binary.LittleEndian.Uint32(file[8:])); {
	case int64(len(file)) < size:
		return nil, 0, damaged("it is cut short, at %d of %d bytes", len(file), size)
	case int64(len(file)) > size || crc32.ChecksumIEEE(body) != binary.LittleEndian.Uint32(file[12:]):
		return nil, 0, damaged("its checksum does not match")
	}
	return body, version, nil
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s; compile it again", ErrDamaged, fmt.Sprintf(format, args...))
}
