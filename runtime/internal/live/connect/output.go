package connect

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cep/internal/secret"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/deliver"
	"cep/runtime/internal/live/output"
	"cep/runtime/internal/live/webhook"
)

// withFile adds a channel to the route that leads to a file, which it adds if there is none.
func withFile(routes []deliver.Route, channel, path string, o Options) ([]deliver.Route, error) {
	name, lines := "-", &output.Lines{Stream: o.Stdout}
	if !slices.Contains([]string{"-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"}, path) {
		if err := checkWritable(path); err != nil {
			return nil, err
		}
		whole, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		name, lines = whole, &output.Lines{Path: whole}
	}
	i := slices.IndexFunc(routes, func(r deliver.Route) bool {
		other, ok := r.Destination.(*output.Lines)
		return r.Name == name || ok && other.Path != "" && lines.Path != "" && resolve(other.Path) == resolve(lines.Path)
	})
	if i < 0 {
		i, routes = len(routes), append(routes, deliver.Route{Name: name, Destination: lines})
	}
	shared := routes[i].Destination.(*output.Lines)
	shared.Channels = append(shared.Channels, channel)
	routes[i].Picked = shared.Channels
	return routes, nil
}

// checkWritable refuses what is surely a mistake. Whatever may pass, such as a missing folder, is a problem of the server's.
func checkWritable(path string) error {
	info, err := os.Stat(path)
	switch extension := filepath.Ext(resolve(path)); {
	case path == "":
		return usagef("--to is empty; name a file, -, a URL or kafka://HOST:PORT/TOPIC")
	case err == nil && info.IsDir(), strings.HasSuffix(path, "/"):
		return usagef("--to %s is a folder; name a file in it, such as %s", path, filepath.Join(path, "results.jsonl"))
	case extension == ".cep", extension == ".cepx":
		return usagef("--to %s would write results into a program; name another file, such as results.jsonl", path)
	case extension == ".gz", extension == ".zst":
		return usagef("--to %s: results are appended as plain lines; leave out %s, and let logrotate compress the old ones", path, extension)
	}
	return nil
}

func webhookDestination(address string, o Options) (string, live.Destination, error) {
	keys := string(o.WebhookSecret)
	if o.WebhookSecretFile != "" {
		content, err := secret.ReadFile("--webhook-secret-file", o.WebhookSecretFile)
		if err != nil {
			return "", nil, usagef("%v", err)
		}
		keys = strings.TrimSpace(string(content))
		if keys == "" {
			return "", nil, usagef("--webhook-secret-file is empty")
		}
	}
	hook, err := webhook.New(address, keys)
	if err != nil {
		return "", nil, usagef("%v", err)
	}
	return hook.Name(), hook, nil
}
