package door

import (
	"bytes"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"cep/internal/secret"
	"cep/runtime/internal/live"
)

// renewEvery is how often, at most, a token or a certificate is read again.
const renewEvery = time.Second

// A renewed is something from files that may be replaced. While they cannot be read it stays as it was, and that is logged.
type renewed[T any] struct {
	load      func() (T, error)
	condition live.Condition

	mu     sync.Mutex
	value  T
	loaded time.Time
}

func newRenewed[T any](name string, log *slog.Logger, load func() (T, error)) (*renewed[T], error) {
	value, err := load()
	if err != nil {
		return nil, live.UsageError(err.Error())
	}
	return &renewed[T]{load: load, condition: live.Condition{Name: name, Log: log}, value: value, loaded: time.Now()}, nil
}

func (r *renewed[T]) get() T {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.loaded) < renewEvery {
		return r.value
	}
	value, err := r.load()
	r.loaded = time.Now()
	if err == nil {
		r.value = value
	} else {
		err = fmt.Errorf("%w; the last that could be read stays in use", err)
	}
	r.condition.Report(err)
	return r.value
}

// A digest stands for a token, so that comparing takes the same time whatever their lengths.
type digest [sha256.Size]byte

// A Token is the secret in a file, which may be replaced. Nil is none, and matches nothing.
type Token struct{ *renewed[digest] }

// LoadToken returns nil if there is no file. Its errors name the flag, and never the path, which may be the secret itself.
func LoadToken(flag, path string, log *slog.Logger) (*Token, error) {
	if path == "" {
		return nil, nil
	}
	known, err := newRenewed(flag, log, func() (digest, error) {
		text, err := secret.ReadFile(flag, path)
		switch text = bytes.TrimSpace(text); {
		case err != nil:
			return digest{}, err
		case len(text) == 0:
			return digest{}, fmt.Errorf("%s is empty", flag)
		case bytes.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }):
			return digest{}, fmt.Errorf("%s must hold one line of ASCII, such as `openssl rand -hex 32` prints", flag)
		}
		return sha256.Sum256(text), nil
	})
	if err != nil {
		return nil, err
	}
	return &Token{known}, nil
}

// Equals reports whether there are two tokens, and they are the same.
func (t *Token) Equals(other *Token) bool { return other != nil && t.matches(other.get()) }

func (t *Token) matches(shown digest) bool {
	if t == nil {
		return false
	}
	known := t.get()
	return subtle.ConstantTimeCompare(known[:], shown[:]) == 1
}

func loadCertificate(certFile, keyFile string, log *slog.Logger) (*renewed[*tls.Certificate], error) {
	return newRenewed("--http-tls-cert", log, func() (*tls.Certificate, error) {
		chain, err := secret.ReadFile("--http-tls-cert", certFile)
		if err != nil {
			return nil, err
		}
		key, err := secret.ReadFile("--http-tls-key", keyFile)
		if err != nil {
			return nil, err
		}
		pair, err := tls.X509KeyPair(chain, key)
		if err != nil {
			return nil, fmt.Errorf("--http-tls-cert and --http-tls-key are not a certificate and its key, in PEM: %w", err)
		}
		return &pair, nil
	})
}
