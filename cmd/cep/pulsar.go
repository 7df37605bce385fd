package main

import (
	"errors"
	"os"

	"cep/cmd/internal/cli"
	"cep/runtime/node"
)

// pulsarFlags are shared by the commands that speak to a broker.
type pulsarFlags struct {
	Pulsar    string `group:"Pulsar" placeholder:"URL" help:"The broker, such as pulsar://localhost:6650."`
	Admin     string `group:"Pulsar" placeholder:"URL" help:"Its admin API (default: the same host, port 8080)."`
	Name      string `group:"Pulsar" placeholder:"APP" help:"The application (default: the program's name)."`
	Namespace string `group:"Pulsar" placeholder:"TENANT/NS" help:"Where its topics are (default public/default)."`

	TokenFile    string `group:"Credentials" placeholder:"FILE" help:"Holds a token. Or set CEP_TOKEN to the token."`
	User         string `group:"Credentials" placeholder:"NAME" help:"A user, for basic authentication."`
	PasswordFile string `group:"Credentials" placeholder:"FILE" help:"Holds the user's password. Or set CEP_PASSWORD to the password."`
	TLSCA        string `group:"Credentials" name:"tls-ca" placeholder:"FILE" help:"Authorities to trust in place of the system's."`
	TLSCert      string `group:"Credentials" name:"tls-cert" placeholder:"FILE" help:"A client certificate."`
	TLSKey       string `group:"Credentials" name:"tls-key" placeholder:"FILE" help:"Its private key."`
}

// target takes secrets from the environment and never from a flag, which any user of the machine could read.
func (f *pulsarFlags) target() node.Target {
	return node.Target{
		URL: f.Pulsar, AdminURL: f.Admin, Name: f.Name, Namespace: f.Namespace,
		Token: node.Secret(os.Getenv("CEP_TOKEN")), TokenFile: f.TokenFile,
		User: f.User, Password: node.Secret(os.Getenv("CEP_PASSWORD")), PasswordFile: f.PasswordFile,
		CAFile: f.TLSCA, CertFile: f.TLSCert, KeyFile: f.TLSKey,
	}
}

func blameFlags(err error) error {
	if _, ok := errors.AsType[node.UsageError](err); ok {
		return cli.Usagef("%w", err)
	}
	return err
}
