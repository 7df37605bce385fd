package api

import (
	"fmt"
	"net/http"
)

func getHealth(c *call) error {
	fmt.Fprintln(c.w, "ok")
	return nil
}

func getReadiness(c *call) error {
	if c.opened == nil {
		http.Error(c.w, "not ready: reading the journal", http.StatusServiceUnavailable)
		return nil
	}
	return getConsole(c)
}

func getConsole(c *call) error {
	c.console.ServeHTTP(c.w, c.r)
	return nil
}
