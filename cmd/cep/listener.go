package main

import "cep/runtime/serve"

// listenerFlags say where a server listens, and for whom.
type listenerFlags struct {
	// CEP_HTTP is where a node shows its status, and whoever set it did not mean to offer events and deploys there.
	HTTP              string `group:"HTTP" env:"CEP_LISTEN" default:"127.0.0.1:7070" placeholder:"HOST:PORT" help:"Where to listen (default 127.0.0.1:7070)."`
	HTTPTokenFile     string `group:"HTTP" placeholder:"FILE" help:"Holds the token that every request but a health check must show. Required beyond loopback."`
	HTTPPostTokenFile string `group:"HTTP" placeholder:"FILE" help:"Holds a second token, which may only post events."`
	HTTPInsecure      bool   `group:"HTTP" help:"Need no token beyond loopback, or behind a proxy."`
	httpsFlags
}

func (f *listenerFlags) listener(o *serve.Options) {
	o.HTTP, o.TokenFile, o.PostTokenFile, o.Insecure = f.HTTP, f.HTTPTokenFile, f.HTTPPostTokenFile, f.HTTPInsecure
	o.TLSCert, o.TLSKey = f.HTTPTLSCert, f.HTTPTLSKey
}

// consoleFlags say where a node listens, and what it shows to whom.
type consoleFlags struct {
	HTTP          string `group:"HTTP" placeholder:"HOST:PORT" help:"Serve a node's console, health checks and metrics."`
	HTTPTokenFile string `group:"HTTP" placeholder:"FILE" help:"Holds the token that every request but a health check must show. The console then shows events, results and state too."`
	HTTPShowData  bool   `group:"HTTP" env:"-" help:"Show events, results and state with no token, to anyone who can reach --http."`
	httpsFlags
}

// needsHTTP passes over variables, which may have been set for a server.
func (f *consoleFlags) needsHTTP() bool {
	return f.HTTPShowData || isGiven(f.HTTPTokenFile, "CEP_HTTP_TOKEN_FILE") ||
		isGiven(f.HTTPTLSCert, "CEP_HTTP_TLS_CERT") || isGiven(f.HTTPTLSKey, "CEP_HTTP_TLS_KEY")
}

// httpsFlags make either listener serve HTTPS.
type httpsFlags struct {
	HTTPTLSCert string `group:"HTTP" name:"http-tls-cert" placeholder:"FILE" help:"Serve HTTPS with this certificate, in PEM."`
	HTTPTLSKey  string `group:"HTTP" name:"http-tls-key" placeholder:"FILE" help:"The certificate's key, in PEM."`
}
