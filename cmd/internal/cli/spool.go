package cli

import "os"

// A Spool is a temporary file, which Close removes.
type Spool struct{ *os.File }

// NewSpool returns an empty spool in the system's temporary folder.
func NewSpool() (Spool, error) {
	file, err := os.CreateTemp("", "cep-*")
	if err == nil {
		_ = os.Remove(file.Name()) // where a system allows it so early, not even a kill leaves it behind
	}
	return Spool{file}, err
}

// Close closes and removes the file.
func (s Spool) Close() error {
	defer os.Remove(s.Name())
	return s.File.Close()
}
