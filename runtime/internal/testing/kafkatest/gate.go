package kafkatest

import (
	"io"
	"net"
	"sync"
)

// A Gate stands before one of a broker's listeners, so that one test can have an outage while the others go on.
// While it is locked no answer passes, as when a broker hangs.
type Gate struct{ sync.Mutex }

// OpenGate lets clients through until the test ends. Before that, nothing listens at [Broker.GateAddress]. One test may call it.
func (b *Broker) OpenGate() *Gate {
	b.t.Helper()
	listener, err := net.Listen("tcp", b.gate)
	b.Check(err)
	b.t.Cleanup(func() { _ = listener.Close() })
	g := new(Gate)
	go func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			go g.pass(caller, b.gated)
		}
	}()
	return g
}

// GateAddress is the HOST:PORT of the gate.
func (b *Broker) GateAddress() string { return b.gate }

func (g *Gate) pass(caller net.Conn, to string) {
	defer caller.Close()
	broker, err := net.Dial("tcp", to)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(broker, caller)
		_ = broker.Close()
	}()
	for answer := make([]byte, 32<<10); ; {
		n, err := broker.Read(answer)
		g.Lock()
		_, errWrite := caller.Write(answer[:n])
		g.Unlock()
		if err != nil || errWrite != nil {
			return
		}
	}
}
