// Package web holds what the console, the workbench and the page of `cep why` have in common:
// one look, and the defences against a page of another site.
package web

import (
	_ "embed"
	"net/http"
)

// Theme is the stylesheet on which each page builds: colours for light and dark, type, tables, controls and focus.
//
//go:embed theme.css
var Theme string

// Policy is a Content-Security-Policy under which a page loads only its own server's files, and has no inline script
// or style. Even text that escaped its quoting could run nothing.
const Policy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " +
	"base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

// Protect sets the headers of a reply that may hold users' data, with a Content-Security-Policy such as [Policy].
func Protect(h http.Header, policy string) {
	h.Set("Content-Security-Policy", policy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin") // an address may hold a key
	h.Set("Cache-Control", "no-store")
}
