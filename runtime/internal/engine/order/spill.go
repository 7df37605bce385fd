package order

// blockSize is about how much of a spilled run is in memory at a time.
// It is small so that a thousand runs can be merged in one pass.
const blockSize = 16 << 10

// A Spill is room on disk, which the sorters of one goroutine may share.
type Spill interface {
	// Put keeps a copy of a block, and returns its number.
	Put(block []byte) (int, error)
	Get(number int) ([]byte, error)
	Free(number int) error
}
