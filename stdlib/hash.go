package stdlib

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/twmb/murmur3"

	"cep/lang/value"
)

func hashFunctions() []Function {
	return []Function{{
		Name: "hash.sha256",
		Doc:  "The SHA-256 digest of the text's UTF-8 bytes, in lower-case hexadecimal.",
		Signatures: []Signature{total(stringType, func(c *Call) value.Value {
			digest := sha256.Sum256([]byte(c.Args[0].Str()))
			return value.OfString(hex.EncodeToString(digest[:]))
		}, subjectText)},
		Examples: []Example{{`hash.sha256("abc")`, `"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"`}},
	}, {
		Name: "hash.murmur3",
		Doc:  "The 32-bit Murmur3 hash of the text's UTF-8 bytes, with seed 0. It is never negative, so `% n` picks one of n buckets.",
		Signatures: []Signature{total(intType, func(c *Call) value.Value {
			return value.OfInt(int64(murmur3.StringSum32(c.Args[0].Str())))
		}, subjectText)},
		Examples: []Example{{`hash.murmur3("hello")`, `613153351`}},
	}}
}
