package order

import (
	"unsafe"

	"cep/runtime/internal/engine"
)

func hitBits(h engine.Hit) (bits uint64) { *(*engine.Hit)(unsafe.Pointer(&bits)) = h; return bits }
func hitOf(bits uint64) engine.Hit       { return *(*engine.Hit)(unsafe.Pointer(&bits)) }
