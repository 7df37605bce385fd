package main

import "cep/runtime/serve"

// listenerFlags say where a server listens, and for whom.
type listenerFlags struct {
	HTTP string `group:"HTTP" default:"127.0.0.1:7070" placeholder:"HOST:PORT" help:"Where to listen (default 127.0.0.1:7070)."`
}

func (f *listenerFlags) listener(o *serve.Options) error {
	o.HTTP = f.HTTP
	return nil
}
