package server

import (
	"context"

	"cep/runtime/internal/engine"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/driver"
)

// warm fills the parts of the next driver that start empty from the journal, and returns what there is to say of that.
// It is for the loop's goroutine, while the old driver is still the loop's. An error leaves that one running.
func (s *Server) warm(context.Context, *driver.Driver, *engine.Edit) (notes []string, err error) {
	return nil, live.UsageError("this server cannot warm a deploy")
}
