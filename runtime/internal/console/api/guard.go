package api

import (
	"errors"
	"fmt"
	"net/http"

	"cep/internal/web"
	"cep/runtime/internal/console/door"
	"cep/runtime/internal/live"
)

// A guard decides who may make a request.
type guard struct{ door.Guard }

func (o Options) guard(isLoopback bool) (g guard, err error) {
	switch {
	case o.TokenFile == "" && o.PostTokenFile != "":
		return g, live.UsageError("--http-post-token-file needs --http-token-file, or all other routes would be open to anyone")
	case o.TokenFile == "" && !isLoopback && !o.Insecure:
		return g, live.UsageError(fmt.Sprintf("--http %s is beyond loopback, where anyone could read events and change the rules; "+
			"give --http-token-file, or --http-insecure on a network that you trust", o.Address))
	case o.TokenFile == "" && !o.Insecure:
		g.IsOwnName = web.IsLocalName
		g.OtherName = "a server with no token answers only to localhost and loopback addresses, and not to %.80q; " +
			"behind a proxy, give it --http-token-file or --http-insecure"
	}
	if g.Token, err = door.LoadToken("--http-token-file", o.TokenFile, o.Log); err != nil {
		return g, err
	}
	if g.PostToken, err = door.LoadToken("--http-post-token-file", o.PostTokenFile, o.Log); err != nil {
		return g, err
	}
	if g.Token.Equals(g.PostToken) {
		return g, live.UsageError("--http-post-token-file must hold another token than --http-token-file")
	}
	return g, nil
}

func (g guard) admit(r *http.Request, needs door.Access) error {
	if refusal := g.Admit(r, needs); refusal != nil {
		return failure{refusal.Status, errors.New(refusal.Reason)}
	}
	return nil
}
