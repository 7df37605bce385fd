package member

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"strings"
)

// minKey is the length below which a gossip key could be guessed.
const minKey = 16

// Options say how a node gossips.
type Options struct {
	Name string // from NewName
	Zone string

	// Nodes that differ in any of these refuse each other.
	Application   string
	ApplicationID string
	Format        int

	Bind      string   // HOST:PORT; by default a free port on loopback
	Advertise string   // HOST:PORT at which others reach it, if that is not Bind
	Seeds     []string // HOST:PORT of other nodes
	Key       string   // a shared secret that encrypts gossip and keeps strangers out
	Insecure  bool     // allows an address beyond loopback without a key

	Log *slog.Logger
}

// Check returns what is wrong with the addresses, the key or the zone, without opening anything.
func (o Options) Check() error {
	_, _, err := o.addresses()
	return err
}

// addresses checks the options, and returns the address to listen at and the one to advertise, if any.
func (o Options) addresses() (bind, advertise netip.AddrPort, err error) {
	if bind, err = resolve(cmp.Or(o.Bind, "127.0.0.1:0")); err != nil {
		return bind, advertise, fmt.Errorf("--gossip needs HOST:PORT, such as 127.0.0.1:7946: %w", err)
	}
	if o.Advertise != "" {
		if advertise, err = resolve(o.Advertise); err != nil {
			return bind, advertise, fmt.Errorf("--advertise needs HOST:PORT, such as 10.0.0.5:7946: %w", err)
		}
	}
	for _, seed := range o.Seeds {
		// A seed's name is resolved at each try, since it may come to exist later.
		if _, _, err := net.SplitHostPort(seed); err != nil {
			return bind, advertise, fmt.Errorf("--join needs HOST:PORT, such as 127.0.0.1:7946: %w", err)
		}
	}
	switch key := strings.TrimSpace(o.Key); {
	case len(o.Zone) > MaxZone:
		err = fmt.Errorf("--zone is longer than %d bytes", MaxZone)
	case o.Key != "" && len(key) < minKey:
		err = fmt.Errorf("the gossip key is shorter than %d characters: make one with `openssl rand -base64 32`", minKey)
	case key == "" && !o.Insecure && !bind.Addr().IsLoopback():
		err = errors.New("gossip beyond loopback needs a key: give --gossip-key-file or CEP_GOSSIP_KEY, or waive it with --gossip-insecure")
	}
	return bind, advertise, err
}

// cipherKey returns the AES-256 key for the shared secret, or nil if there is none.
func (o Options) cipherKey() []byte {
	if o.Key == "" {
		return nil
	}
	key := sha256.Sum256([]byte(strings.TrimSpace(o.Key)))
	return key[:]
}

// resolve reads HOST:PORT. No host means loopback, so every interface must be asked for by name.
func resolve(address string) (netip.AddrPort, error) {
	if strings.HasPrefix(address, ":") {
		address = "127.0.0.1" + address
	}
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return netip.AddrPort{}, err
	}
	at := resolved.AddrPort()
	return netip.AddrPortFrom(at.Addr().Unmap(), at.Port()), nil
}
