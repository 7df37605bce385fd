package application

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"cep/compiler"
	"cep/compiler/network"
	"cep/internal/phrase"
	"cep/runtime/internal/engine"
)

// A Deployment is one version in an application's history.
type Deployment struct {
	Version int
	Time    time.Time
	Changes []string // since the version before, in a few words each
}

// History describes the versions that have been read, the first one first.
func (a *Application) History() []Deployment {
	var history []Deployment
	var before *network.Network
	latest := map[[sha256.Size]byte]int{} // the last version to have had each program
	for number := 1; number <= a.Latest(); number++ {
		e := a.entry(number)
		d := Deployment{Version: number, Time: e.published}
		net, err := a.network(number)
		if err != nil {
			d.Changes = []string{err.Error()}
		} else {
			d.Changes = describe(before, net)
			program := sha256.Sum256(engine.EncodeWithoutWas(net))
			if same := latest[program]; same > 0 {
				d.Changes = append([]string{fmt.Sprintf("the rules of version %d", same)}, d.Changes...)
			} else if len(d.Changes) == 0 {
				d.Changes = []string{"changed only details, such as a channel or the name of a source"}
			}
			latest[program] = number
		}
		if len(e.reset) > 0 {
			d.Changes = append(d.Changes, "reset "+strings.Join(e.reset, ", "))
		}
		history, before = append(history, d), net
	}
	return history
}

func describe(before, net *network.Network) []string {
	if before != nil {
		return engine.Differences(before, net)
	}
	return []string{phrase.Count(len(net.Rules), "rule")}
}

func (a *Application) entry(number int) entry {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.entries[number-1]
}

// File returns the .cepx file of a version that has been read, even if this release cannot run it.
func (a *Application) File(number int) ([]byte, error) {
	return unpacker().DecodeAll(a.entry(number).program, nil)
}

// network is cheaper than [Application.Version], and keeps nothing loaded.
func (a *Application) network(number int) (net *network.Network, err error) {
	file, err := a.File(number)
	if err == nil {
		net, err = compiler.Load(file)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot load version %d of the program: %w", number, err)
	}
	return net, nil
}

// Lineage follows the names of the first of some versions through the others. All have been read.
func (a *Application) Lineage(first int, later []int) (*engine.Lineage, error) {
	net, err := a.network(first)
	if err != nil {
		return nil, err
	}
	lineage := engine.NewLineage(net)
	for _, number := range later {
		if net, err = a.network(number); err != nil {
			return nil, err
		}
		lineage.Follow(net)
	}
	return lineage, nil
}
