package connect

import "cep/runtime/internal/live"

func fileSource(string, Options) (string, live.Source, error) {
	return "", nil, usagef("files cannot be followed")
}
