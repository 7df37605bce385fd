package main

import (
	"os"

	"cep/cmd/internal/cli"
	"cep/runtime/serve"
)

// connectorFlags are what sources and destinations need beside their addresses.
type connectorFlags struct {
	From              string `group:"Connectors" placeholder:"earliest|now|TIME" help:"Where a source starts that is new (default earliest)."`
	WebhookSecretFile string `group:"Connectors" placeholder:"FILE" help:"Holds the secret with which webhooks are signed. Or set CEP_WEBHOOK_SECRET to the secret."`

	KafkaTLS          bool   `group:"Kafka" name:"kafka-tls" help:"Connect with TLS. The next three flags imply it."`
	KafkaTLSCA        string `group:"Kafka" name:"kafka-tls-ca" placeholder:"FILE" help:"Authorities to trust in place of the system's."`
	KafkaTLSCert      string `group:"Kafka" name:"kafka-tls-cert" placeholder:"FILE" help:"A client certificate."`
	KafkaTLSKey       string `group:"Kafka" name:"kafka-tls-key" placeholder:"FILE" help:"Its private key."`
	KafkaSASL         string `group:"Kafka" name:"kafka-sasl" placeholder:"MECHANISM" help:"Log in with plain, scram-sha-256 or scram-sha-512."`
	KafkaUser         string `group:"Kafka" placeholder:"NAME" help:"The user to log in as."`
	KafkaPasswordFile string `group:"Kafka" placeholder:"FILE" help:"Holds the user's password. Or set CEP_KAFKA_PASSWORD to the password."`
	KafkaProgress     string `group:"Kafka" placeholder:"TOPIC" help:"The compacted topic in which a destination records its commits (default cep-progress)."`
}

func (f *connectorFlags) connectors(streams cli.Streams) serve.Connectors {
	return serve.Connectors{
		From: f.From, Stdout: streams.Out,
		WebhookSecret: serve.Secret(os.Getenv("CEP_WEBHOOK_SECRET")), WebhookSecretFile: f.WebhookSecretFile,
		KafkaTLS: f.KafkaTLS, KafkaCAFile: f.KafkaTLSCA, KafkaCertFile: f.KafkaTLSCert, KafkaKeyFile: f.KafkaTLSKey,
		KafkaSASL: f.KafkaSASL, KafkaUser: f.KafkaUser, KafkaPassword: serve.Secret(os.Getenv("CEP_KAFKA_PASSWORD")), KafkaPasswordFile: f.KafkaPasswordFile,
		KafkaProgress: f.KafkaProgress,
	}
}
