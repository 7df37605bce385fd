package main

import (
	"errors"
	"os"
	"strings"

	"cep/cmd/internal/cli"
	"cep/runtime/node"
)

// pulsarFlags are shared by the commands that speak to a broker.
type pulsarFlags struct {
	Pulsar    string `group:"Pulsar" placeholder:"URL" help:"The broker, such as pulsar://localhost:6650, or several, as in pulsar://a:6650,b:6650."`
	Admin     string `group:"Pulsar" placeholder:"URL" help:"Its admin API (default: the same hosts, port 8080)."`
	Listener  string `group:"Pulsar" placeholder:"NAME" help:"Which of the brokers' advertised listeners to use."`
	Name      string `group:"Pulsar" placeholder:"APP" help:"The application (default: the program's name)."`
	Namespace string `group:"Pulsar" placeholder:"TENANT/NS" help:"Where its topics are (default public/default)."`

	TokenFile    string `group:"Credentials" placeholder:"FILE" help:"Holds a token. Or set CEP_TOKEN to the token."`
	User         string `group:"Credentials" placeholder:"NAME" help:"A user, for basic authentication."`
	PasswordFile string `group:"Credentials" placeholder:"FILE" help:"Holds the user's password. Or set CEP_PASSWORD to the password."`
	TLSCA        string `group:"Credentials" name:"tls-ca" placeholder:"FILE" help:"Authorities to trust in place of the system's."`
	TLSCert      string `group:"Credentials" name:"tls-cert" placeholder:"FILE" help:"A client certificate."`
	TLSKey       string `group:"Credentials" name:"tls-key" placeholder:"FILE" help:"Its private key."`

	OAuthTokenURL   string `group:"Credentials" name:"oauth-token-url" placeholder:"URL" help:"Where to get tokens, with OAuth 2 client credentials."`
	OAuthClient     string `group:"Credentials" name:"oauth-client" placeholder:"ID" help:"The client's id."`
	OAuthSecretFile string `group:"Credentials" name:"oauth-secret-file" placeholder:"FILE" help:"Holds the client's secret. Or set CEP_OAUTH_SECRET to the secret."`
	OAuthAudience   string `group:"Credentials" name:"oauth-audience" placeholder:"NAME" help:"The audience to ask for."`
	OAuthScope      string `group:"Credentials" name:"oauth-scope" placeholder:"SCOPES" help:"The scopes to ask for, with spaces between them."`
}

// target takes secrets from the environment and never from a flag, which any user of the machine could read.
func (f *pulsarFlags) target() node.Target {
	return node.Target{
		URL: f.Pulsar, AdminURL: f.Admin, Listener: f.Listener, Name: f.Name, Namespace: f.Namespace,
		Token: node.Secret(os.Getenv("CEP_TOKEN")), TokenFile: f.TokenFile,
		User: f.User, Password: node.Secret(os.Getenv("CEP_PASSWORD")), PasswordFile: f.PasswordFile,
		CAFile: f.TLSCA, CertFile: f.TLSCert, KeyFile: f.TLSKey,
		OAuthTokenURL: f.OAuthTokenURL, OAuthClient: f.OAuthClient, OAuthAudience: f.OAuthAudience, OAuthScope: f.OAuthScope,
		OAuthSecret: node.Secret(os.Getenv("CEP_OAUTH_SECRET")), OAuthSecretFile: f.OAuthSecretFile,
	}
}

// onlyForPulsar returns a flag that is given and means nothing to a server, if there is one.
// --name is passed over, since a server has only one application that it could mean.
func (f *pulsarFlags) onlyForPulsar() string {
	for _, flag := range [][2]string{
		{"admin", f.Admin}, {"listener", f.Listener}, {"namespace", f.Namespace},
		{"user", f.User}, {"password-file", f.PasswordFile}, {"tls-cert", f.TLSCert}, {"tls-key", f.TLSKey},
		{"oauth-token-url", f.OAuthTokenURL}, {"oauth-client", f.OAuthClient}, {"oauth-secret-file", f.OAuthSecretFile},
		{"oauth-audience", f.OAuthAudience}, {"oauth-scope", f.OAuthScope},
	} {
		if name, value := flag[0], flag[1]; isGiven(value, "CEP_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))) {
			return "--" + name
		}
	}
	return ""
}

func blameFlags(err error) error {
	if _, ok := errors.AsType[node.UsageError](err); ok {
		return cli.Usagef("%w", err)
	}
	return err
}
