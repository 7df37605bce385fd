package main

import "cep/runtime/serve"

// listenerFlags say where a server listens, and for whom.
type listenerFlags struct {
	// CEP_HTTP is where a node shows its status, and whoever set it did not mean to offer events and deploys there.
	HTTP              string `group:"HTTP" env:"CEP_LISTEN" default:"127.0.0.1:7070" placeholder:"HOST:PORT" help:"Where to listen (default 127.0.0.1:7070)."`
	HTTPTokenFile     string `group:"HTTP" placeholder:"FILE" help:"Holds the token that every request but a health check must show. Required beyond loopback."`
	HTTPPostTokenFile string `group:"HTTP" placeholder:"FILE" help:"Holds a second token, which may only post events."`
	HTTPInsecure      bool   `group:"HTTP" help:"Need no token beyond loopback, or behind a proxy."`
	HTTPTLSCert       string `group:"HTTP" name:"http-tls-cert" placeholder:"FILE" help:"Serve HTTPS with this certificate, in PEM."`
	HTTPTLSKey        string `group:"HTTP" name:"http-tls-key" placeholder:"FILE" help:"The certificate's key, in PEM."`
}

func (f *listenerFlags) listener(o *serve.Options) {
	o.HTTP, o.TokenFile, o.PostTokenFile, o.Insecure = f.HTTP, f.HTTPTokenFile, f.HTTPPostTokenFile, f.HTTPInsecure
	o.TLSCert, o.TLSKey = f.HTTPTLSCert, f.HTTPTLSKey
}
