// Package node runs a program on Pulsar, as one node of a cluster, and has the commands that go with that:
// [Send], [Tail], [Status] and [Deploy].
package node

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"cep/compiler/network"
	"cep/runtime/internal/cluster"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/client"
	"cep/runtime/internal/cluster/member"
	"cep/runtime/internal/console"
	"cep/runtime/internal/console/door"
	"cep/runtime/internal/engine/statefile"
	"cep/runtime/internal/live"
	"cep/runtime/state"
)

// A Secret is text that does not show when it is printed, logged or marshalled.
type Secret = broker.Secret

// A Target is an application on a Pulsar cluster, and the credentials for it. Only the URL is required.
type Target struct {
	URL       string // with commas between several hosts
	AdminURL  string // by default the same hosts, on port 8080
	Namespace string // TENANT/NAMESPACE, by default public/default
	Name      string // of the application, by default that of the program

	Token        Secret
	TokenFile    string
	User         string
	Password     Secret
	PasswordFile string
	CAFile       string
	CertFile     string
	KeyFile      string

	Listener string // which of the brokers' advertisedListeners to be sent to

	// For OAuth 2's client credentials grant, in place of a token or a user.
	OAuthTokenURL   string
	OAuthClient     string
	OAuthSecret     Secret
	OAuthSecretFile string
	OAuthAudience   string
	OAuthScope      string // with spaces between several
}

func (t Target) internal() client.Target {
	return client.Target{Name: t.Name, Broker: broker.Options{
		URL: t.URL, AdminURL: t.AdminURL, Listener: t.Listener, Namespace: t.Namespace,
		Token: t.Token, TokenFile: t.TokenFile, User: t.User, Password: t.Password, PasswordFile: t.PasswordFile,
		CAFile: t.CAFile, CertFile: t.CertFile, KeyFile: t.KeyFile,
		OAuth: broker.OAuth{
			TokenURL: t.OAuthTokenURL, Client: t.OAuthClient, Secret: t.OAuthSecret, SecretFile: t.OAuthSecretFile,
			Audience: t.OAuthAudience, Scope: t.OAuthScope,
		},
	}}
}

// A UsageError blames the options, and not the broker.
type UsageError struct{ error }

// exported gives an error the type by which callers know it.
func exported(err error) error {
	if errors.As(err, new(client.UsageError)) || errors.As(err, new(live.UsageError)) {
		return UsageError{err}
	}
	return err
}

// Options say how a node runs. Only the Target and the Log are required.
type Options struct {
	Target

	Slots int    // of a new application; 0 is 16
	Zone  string // the node also runs the rules of this zone

	// These count only if the application is new.

	Restore string            // the path of a state file to start from
	Edits   state.Edits       // what may be lost of that, if the program is not the one that wrote it
	From    string            // where inputs start that the file has no place in: "earliest", "now", or a time of publishing
	To      map[string]string // for some output channels, a topic in place of the program's; others than it has are refused

	Gossip         string // HOST:PORT; by default a free port on loopback
	Advertise      string // HOST:PORT, if others reach Gossip at another address
	Join           []string
	GossipKey      Secret
	GossipInsecure bool // allows gossip beyond loopback without a key

	Consumers int            // how many goroutines decode input; 0 is one
	Idle      time.Duration  // the silence after which the clock runs on; 0 is never
	Stalls    bool           // a steady topic that stops holds the clock for 30 s, whatever Idle is
	Lateness  *time.Duration // of the channels that declare none; nil is a second
	MaxAhead  time.Duration  // how far ahead of its arrival an event may be
	Memory    int64          // bytes for sessions, beyond which they go to disk; 0 is 1 GiB
	Data      string         // the folder for those; empty is the system's temporary one

	// The console shows events, results, state and source only with HTTPTokenFile or HTTPShowData.

	HTTP          string // HOST:PORT for the console and metrics; empty for none
	HTTPTokenFile string // holds the token that every request but a health check must show
	HTTPShowData  bool   // to anyone who can reach HTTP
	HTTPTLSCert   string // with HTTPTLSKey, the files in PEM for HTTPS
	HTTPTLSKey    string
	// Recompile, if set, returns the program as its files now have it. The console takes the rules' text from that.
	Recompile func() (*network.Network, error)

	Release string // of cep, to show in the status
	Log     *slog.Logger
}

// Run runs a node until the context ends, and then hands its slots over. If the application is new, it is created
// with the program, which is a .cepx file; otherwise the node runs the program that is deployed.
//
// An error means that the node could not start. Once it has, it outlasts any outage.
func Run(ctx context.Context, program []byte, o Options) error {
	options := o.cluster()
	if o.HTTP != "" {
		port, err := door.OpenPort(door.PortOptions{
			Address: o.HTTP, TokenFile: o.HTTPTokenFile, ShowData: o.HTTPShowData, CertFile: o.HTTPTLSCert, KeyFile: o.HTTPTLSKey, Log: o.Log,
		})
		if err != nil {
			return exported(err)
		}
		defer port.Close()
		options.Show = func(ctx context.Context, view *cluster.View) {
			port.Serve(console.New(ctx, view, console.Options{Withheld: port.Withheld, Recompile: o.Recompile}))
		}
	}
	return exported(cluster.Run(ctx, program, options))
}

func (o *Options) cluster() cluster.Options {
	return cluster.Options{
		Target: o.internal(), Slots: o.Slots,
		Gossip: member.Options{
			Zone: o.Zone, Bind: o.Gossip, Advertise: o.Advertise, Seeds: o.Join,
			Key: string(o.GossipKey), Insecure: o.GossipInsecure,
		},
		Consumers: o.Consumers, Idle: o.Idle, Stalls: o.Stalls, Lateness: o.Lateness, MaxAhead: o.MaxAhead, Memory: o.Memory, Data: o.Data,
		Restore: o.Restore, Edits: statefile.Edits(o.Edits), From: o.From, To: o.To,
		Release: o.Release, Log: o.Log,
	}
}
