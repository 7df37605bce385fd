package connect

import "cep/runtime/internal/live"

func kafkaSource(string, Options) (string, live.Source, error) {
	return "", nil, usagef("Kafka cannot be read")
}

func kafkaDestination(string, Options) (string, live.Destination, error) {
	return "", nil, usagef("Kafka cannot be written")
}
