package api

import (
	"io"
	"net/http"
)

func postEvents(c *call) error {
	body, err := io.ReadAll(c.r.Body)
	if err != nil {
		return err
	}
	receipts, err := c.server.Post(c.r.Context(), c.r.PathValue("channel"), body)
	if err != nil {
		return failure{http.StatusBadRequest, err}
	}
	accepted := 0
	for _, receipt := range receipts {
		accepted += receipt.Rows - len(receipt.Problems)
	}
	writeJSON(c.w, http.StatusOK, map[string]any{"accepted": accepted, "rejected": []int{}})
	return nil
}
