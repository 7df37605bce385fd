package web

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// IsLocalName reports whether a request's Host can mean only this machine. A page whose own name has been made to
// point at this machine still sends that name, and no browser leaves it out.
func IsLocalName(host string) bool {
	name := strings.TrimSuffix(strings.ToLower((&url.URL{Host: host}).Hostname()), ".")
	address, err := netip.ParseAddr(name)
	return err == nil && address.IsLoopback() || name == "" || name == "localhost" || strings.HasSuffix(name, ".localhost")
}

// IsFromOtherSite reports whether a browser makes the request for a page that is not the server's own, other than by a link.
func IsFromOtherSite(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		_, host, _ := strings.Cut(origin, "://")
		return host == "" || !strings.EqualFold(host, r.Host)
	}
	site := r.Header.Get("Sec-Fetch-Site")
	isLink := r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document"
	return (site == "cross-site" || site == "same-site") && !isLink
}
