package connect

import (
	"cmp"

	"cep/runtime/internal/live"
	"cep/runtime/internal/live/kafka"
)

func kafkaSource(address string, o Options) (string, live.Source, error) {
	at, errAddress := kafka.ParseAddress(address)
	since, errFrom := o.Since()
	source, err := kafka.NewSource(at, kafkaAccess(o), kafka.From{Time: since, IsNow: o.From == "now"})
	if err := cmp.Or(errAddress, errFrom, err); err != nil {
		return "", nil, usagef("%v", err)
	}
	return at.Name(), source, nil
}

func kafkaDestination(address string, o Options) (string, live.Destination, error) {
	at, errAddress := kafka.ParseAddress(address)
	destination, err := kafka.NewDestination(at, kafkaAccess(o), o.KafkaProgress)
	if err := cmp.Or(errAddress, err); err != nil {
		return "", nil, usagef("%v", err)
	}
	return at.Name(), destination, nil
}

func kafkaAccess(o Options) kafka.Access {
	return kafka.Access{
		TLS: o.KafkaTLS, CAFile: o.KafkaCAFile, CertFile: o.KafkaCertFile, KeyFile: o.KafkaKeyFile,
		Mechanism: o.KafkaSASL, User: o.KafkaUser, Password: string(o.KafkaPassword), PasswordFile: o.KafkaPasswordFile,
	}
}
