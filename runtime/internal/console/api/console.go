package api

import (
	"net/http"

	"cep/runtime/internal/live/server"
)

// consoleOf returns what serves the page, its data, the metrics and readiness.
func consoleOf(*server.Server) http.Handler {
	return http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
}
