package keys

// maxSpare is the most freed objects that one list keeps for reuse.
const maxSpare = 4096

// TakeSpare returns the object that was freed last, as it was left, or a new one.
func TakeSpare[T any](spare *[]*T) *T {
	last := len(*spare) - 1
	if last < 0 {
		return new(T)
	}
	object := (*spare)[last]
	*spare = (*spare)[:last]
	return object
}

// GiveSpare keeps a freed object for reuse, unless there are enough.
func GiveSpare[T any](spare *[]*T, object *T) {
	if len(*spare) < maxSpare {
		*spare = append(*spare, object)
	}
}
