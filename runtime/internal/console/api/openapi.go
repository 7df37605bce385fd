package api

import _ "embed"

//go:embed openapi.json
var description []byte

func getDescription(c *call) error {
	c.w.Header().Set("Content-Type", "application/json")
	_, _ = c.w.Write(description) // it fails only once the client has gone
	return nil
}
