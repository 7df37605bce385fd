package e2e

import (
	"io"
	"net"
	"sync/atomic"
	"testing"
)

// A switchboard stands between nodes and passes on their gossip, unless it is cut.
type switchboard struct{ cut atomic.Bool }

// relay returns an address that leads to another, for both streams and packets.
func (s *switchboard) relay(t testing.TB, to string) string {
	t.Helper()
	listener, packets := listenBoth(t)
	t.Cleanup(func() {
		listener.Close()
		packets.Close()
	})
	target, err := net.ResolveUDPAddr("udp", to)
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		packet := make([]byte, 1<<16)
		for {
			n, _, err := packets.ReadFrom(packet)
			if err != nil {
				return
			}
			if !s.cut.Load() {
				_, _ = packets.WriteTo(packet[:n], target)
			}
		}
	}()
	go func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			go s.connect(caller, to)
		}
	}()
	return listener.Addr().String()
}

func (s *switchboard) connect(caller net.Conn, to string) {
	defer caller.Close()
	if s.cut.Load() {
		return
	}
	callee, err := net.Dial("tcp", to)
	if err != nil {
		return
	}
	defer callee.Close()
	go func() { _, _ = io.Copy(callee, caller) }()
	_, _ = io.Copy(caller, callee)
}
