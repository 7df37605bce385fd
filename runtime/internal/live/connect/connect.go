// Package connect makes sources and destinations of the words in which a command names them.
package connect

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"cep/compiler/network"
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
	KafkaPassword, KafkaPasswordFile         string
	KafkaProgress                            string // the topic in which a destination proves its commits
}

// Sources takes each SOURCE or CHANNEL=SOURCE. It opens nothing.
func Sources(net *network.Network, args []string, o Options) (sources []server.Source, err error) {
	inbound := channels(net, func(c *network.Channel) bool { return c.From != "" })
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
		name, source, err := sourceAt(address, o)
		if err != nil {
			return nil, err
		}
		id := driver.SourceID{Channel: channel, Name: name}
		if slices.ContainsFunc(sources, func(s server.Source) bool { return s.SourceID == id }) {
			return nil, usagef("%s is named twice", id)
		}
		sources = append(sources, server.Source{SourceID: id, Source: source})
	}
	return sources, nil
}

// Routes takes each DESTINATION or CHANNEL=DESTINATION. It opens nothing.
func Routes(net *network.Network, args []string, o Options) (routes []deliver.Route, err error) {
	outbound := channels(net, func(c *network.Channel) bool { return c.To != "" })
	for _, arg := range args {
		channel, address, err := split(arg, outbound, "writes")
		if err != nil {
			return nil, err
		}
		route := deliver.Route{Channel: channel}
		if route.Name, route.Destination, err = destinationAt(address, o); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(routes, func(r deliver.Route) bool { return r.String() == route.String() }) {
			return nil, usagef("--to %s is named twice", route)
		}
		routes = append(routes, route)
	}
	return routes, nil
}

// sourceAt returns a source with its name, which holds no secret and stays the same from one start to the next.
func sourceAt(address string, o Options) (name string, _ live.Source, _ error) {
	if strings.HasPrefix(address, "kafka://") {
		return kafkaSource(address, o)
	}
	return fileSource(address, o)
}

// destinationAt returns a destination with such a name.
func destinationAt(address string, o Options) (name string, _ live.Destination, _ error) {
	switch scheme, _, _ := strings.Cut(address, "://"); strings.ToLower(scheme) {
	case "kafka":
		return kafkaDestination(address, o)
	case "http", "https":
		return webhookDestination(address, o)
	}
	return fileDestination(address, o)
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
