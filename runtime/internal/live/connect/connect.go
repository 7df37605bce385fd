// Package connect makes sources and destinations of the words in which a command names them.
package connect

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/runtime/internal/broker"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/deliver"
	"cep/runtime/internal/live/driver"
	"cep/runtime/internal/live/server"
)

// Options are what connectors need beside their addresses.
type Options struct {
	From   string    // where a source starts that has no place: earliest, now or a time
	Stdout io.Writer // for the destination `-`

	KafkaTLS                                 bool // any of the three files implies it
	KafkaCAFile, KafkaCertFile, KafkaKeyFile string
	KafkaSASL, KafkaUser                     string
	KafkaPassword                            broker.Secret
	KafkaPasswordFile                        string
	KafkaProgress                            string // the topic in which a destination proves its commits

	WebhookSecret     broker.Secret // to sign with, as Standard Webhooks says
	WebhookSecretFile string
}

// Sources takes each SOURCE or CHANNEL=SOURCE. All files of a channel are one source. It opens none.
func Sources(net *network.Network, args []string, o Options) (sources []server.Source, err error) {
	inbound, files := channels(net, func(c *network.Channel) bool { return c.From != "" }), map[string][]string{}
	for _, arg := range args {
		channel, address, err := split(arg, inbound, "reads")
		switch {
		case err != nil:
			return nil, err
		case channel == "" && len(inbound) != 1:
			return nil, usagef("the program reads %d channels (%s), so name each source's, as in CHANNEL=SOURCE", len(inbound), strings.Join(inbound, ", "))
		case channel == "":
			channel = inbound[0]
		}
		source := server.Source{SourceID: driver.SourceID{Channel: channel, Name: filesName}}
		switch scheme := schemeOf(address); scheme {
		case "":
			files[channel] = append(files[channel], address)
			if len(files[channel]) > 1 {
				continue
			}
		case "kafka":
			source.Name, source.Source, err = kafkaSource(address, o)
		default:
			err = usagef("a source is a file, a glob or kafka://HOST:PORT/TOPIC, and not %s://; events may also be posted, with `cep send`", scheme)
		}
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(sources, func(s server.Source) bool { return s.SourceID == source.SourceID }) {
			return nil, namedTwice(source.String(), source.Name)
		}
		sources = append(sources, source)
	}
	for i, s := range sources {
		if s.Source == nil {
			if sources[i].Source, err = fileSource(files[s.Channel], o); err != nil {
				return nil, err
			}
		}
	}
	return sources, nil
}

// Routes takes each DESTINATION or CHANNEL=DESTINATION. All that lead to one file are one route. It opens none.
// A route's name holds no secret, and stays the same from one start to the next.
func Routes(net *network.Network, args []string, o Options) (routes []deliver.Route, err error) {
	outbound := channels(net, func(c *network.Channel) bool { return c.To != "" })
	for _, arg := range args {
		channel, address, err := split(arg, outbound, "writes")
		if err != nil {
			return nil, err
		}
		route := deliver.Route{Channel: channel}
		switch scheme := schemeOf(address); scheme {
		case "":
			if routes, err = withFile(routes, channel, address, o); err != nil {
				return nil, err
			}
			continue
		case "kafka":
			route.Name, route.Destination, err = kafkaDestination(address, o)
		case "http", "https":
			route.Name, route.Destination, err = webhookDestination(address, o)
		default:
			err = usagef("--to takes a file, -, an http:// or https:// URL or kafka://HOST:PORT/TOPIC, and not %s://", scheme)
		}
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(routes, func(r deliver.Route) bool { return r.String() == route.String() }) {
			return nil, namedTwice("--to "+route.String(), route.Name)
		}
		routes = append(routes, route)
	}
	return routes, nil
}

func namedTwice(what, name string) error {
	if strings.HasPrefix(name, "kafka:") {
		return usagef("%s is named twice; for topics of one name in two clusters, end each address with a #LABEL", what)
	}
	return usagef("%s is named twice", what)
}

// schemeOf returns nothing for a path.
func schemeOf(address string) string {
	scheme, _, isURL := strings.Cut(address, "://")
	if !isURL || strings.Contains(scheme, "/") {
		return ""
	}
	return strings.ToLower(scheme)
}

func channels(net *network.Network, wanted func(*network.Channel) bool) (names []string) {
	for _, c := range net.Channels {
		if wanted(c) {
			names = append(names, c.Name)
		}
	}
	return names
}

// split cuts a channel's name off an argument, if it has one. A path or a URL may hold an equals sign too.
func split(arg string, channels []string, verb string) (channel, address string, err error) {
	name, address, named := strings.Cut(arg, "=")
	switch {
	case !named || strings.ContainsAny(name, `/\.:`):
		return "", arg, nil
	case !slices.Contains(channels, name):
		return "", "", usagef("there is no channel %q; the program %s %s", name, verb, strings.Join(channels, ", "))
	}
	return name, address, nil
}

func usagef(format string, args ...any) error { return live.UsageError(fmt.Sprintf(format, args...)) }
