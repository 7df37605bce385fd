// Package api is a server's routes.
package api

import (
	"fmt"
	"io"
	"net/http"

	"cep/runtime/internal/live/server"
)

// Handler serves the routes.
func Handler(s *server.Server) http.Handler {
	mux := http.NewServeMux()
	post := func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		receipts, err := s.Post(r.Context(), r.PathValue("channel"), body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		accepted := 0
		for _, receipt := range receipts {
			accepted += receipt.Rows - len(receipt.Problems)
		}
		fmt.Fprintf(w, "{\"accepted\":%d,\"rejected\":[]}\n", accepted)
	}
	mux.HandleFunc("POST /v1/events", post)
	mux.HandleFunc("POST /v1/events/{channel}", post)
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ready") })
	mux.HandleFunc("GET /v1/results", func(w http.ResponseWriter, _ *http.Request) {
		for results, _ := s.Journal().Results(0); len(results) > 0; results, _ = s.Journal().Results(results[len(results)-1].Seq) {
			for _, r := range results {
				fmt.Fprintf(w, `{"seq":%d,%s`, r.Seq, r.Line[1:])
			}
		}
	})
	return mux
}
