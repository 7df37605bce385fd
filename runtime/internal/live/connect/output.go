package connect

import "cep/runtime/internal/live"

func fileDestination(string, Options) (string, live.Destination, error) {
	return "", nil, usagef("results cannot go to a file")
}

func webhookDestination(string, Options) (string, live.Destination, error) {
	return "", nil, usagef("results cannot go to a webhook")
}
