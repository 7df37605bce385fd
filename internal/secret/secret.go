// Package secret reads the files that hold tokens, passwords and keys.
package secret

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
)

// maxFile is far more than any token, key or chain of certificates.
const maxFile = 1 << 20

// piped holds by its path what each pipe gave, such as a shell's <(…), which can be read only once.
var piped sync.Map

// ReadFile reads the file that a flag names. Its errors leave the path out: that may be the secret itself, put there by mistake.
func ReadFile(flag, path string) ([]byte, error) {
	if content, ok := piped.Load(path); ok {
		return content.([]byte), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w", flag, errors.Unwrap(err))
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s cannot be read: %w", flag, errors.Unwrap(err))
	case len(content) > maxFile:
		return nil, fmt.Errorf("%s names a file of more than %d MiB, which is no secret", flag, maxFile>>20)
	}
	if info, err := file.Stat(); err == nil && !info.Mode().IsRegular() {
		piped.Store(path, content)
	}
	return content, nil
}
