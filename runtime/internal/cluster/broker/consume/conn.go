package consume

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// maxFrame is far above any broker's maxMessageSize. More than that is not Pulsar's protocol.
const maxFrame = 256 << 20

// A conn is a connection to one broker, which its consumers share. Its reader never waits for any of them.
type conn struct {
	client *Client
	alive  context.Context
	end    context.CancelCauseFunc
	ready  chan struct{} // closed after the handshake
	socket net.Conn

	answers   sync.Map // of a request's number to chan command
	consumers sync.Map // of a consumer's number to *Consumer
}

func newConn(c *Client) *conn {
	n := &conn{client: c, ready: make(chan struct{})}
	n.alive, n.end = context.WithCancelCause(c.alive)
	return n
}

func (n *conn) run(to address) {
	host := cmp.Or(to.proxy, to.broker)
	err := n.dial(host)
	frames := bufio.NewReaderSize(n, 64<<10)
	if err == nil {
		err = n.shakeHands(frames, to)
	}
	if err != nil {
		n.end(n.client.options.Refused(host, err))
		return
	}
	close(n.ready)
	go n.ping()
	for {
		c, payload, err := readFrame(frames)
		if err != nil {
			n.fail(err)
			return
		}
		n.handle(c, payload)
	}
}

// fail wraps nothing, since [io.EOF] means the end of a topic to this package's callers.
func (n *conn) fail(err error) { n.end(errors.New("connection closed: " + err.Error())) }

func (n *conn) dial(host string) (err error) {
	o := &n.client.options
	dialer := &net.Dialer{Timeout: o.DialTimeout}
	if o.TLS == nil {
		n.socket, err = dialer.DialContext(n.alive, "tcp", host)
	} else {
		n.socket, err = (&tls.Dialer{NetDialer: dialer, Config: o.TLS()}).DialContext(n.alive, "tcp", host)
	}
	if err == nil {
		context.AfterFunc(n.alive, func() { _ = n.socket.Close() })
	}
	return err
}

func (n *conn) shakeHands(frames *bufio.Reader, to address) error {
	method, secret, err := n.credentials()
	if err != nil {
		return err
	}
	n.send(connectCommand(method, secret, to))
	answer, _, err := readFrame(frames)
	if err == nil && answer.kind != kindConnected {
		return cmp.Or(answer.refusal(), errors.New("the broker did not accept the handshake"))
	}
	return err
}

func (n *conn) credentials() (method string, secret []byte, err error) {
	o := &n.client.options
	if o.Method == "" {
		return "", nil, nil
	}
	proof, err := o.Proof()
	return o.Method, []byte(proof), err
}

// Read gives up on a broker that has left two pings unanswered.
func (n *conn) Read(p []byte) (int, error) {
	_ = n.socket.SetReadDeadline(time.Now().Add(n.client.options.KeepAlive * 5 / 2))
	return n.socket.Read(p)
}

func (n *conn) ping() {
	for ticks := time.Tick(n.client.options.KeepAlive); ; {
		select {
		case <-ticks:
			n.send(command{kind: kindPing})
		case <-n.alive.Done():
			return
		}
	}
}

// readFrame returns a command, and the entry that follows it if it is a message.
func readFrame(r *bufio.Reader) (command, []byte, error) {
	head, err := r.Peek(4)
	if err != nil {
		return command{}, nil, err
	}
	size := binary.BigEndian.Uint32(head)
	if size > maxFrame {
		return command{}, nil, fmt.Errorf("a frame has %d bytes, and the limit is %d", size, maxFrame)
	}
	frame := make([]byte, 4+size)
	if _, err := io.ReadFull(r, frame); err != nil {
		return command{}, nil, err
	}
	base, payload, ok := cutSized(frame[4:])
	if !ok {
		return command{}, nil, errors.New("a frame is shorter than its command")
	}
	kind := protowire.Number(base.number(1))
	return command{kind, base.bytes(kind)}, payload, nil
}

func (n *conn) handle(c command, payload []byte) {
	switch c.kind {
	case kindMessage:
		if consumer, ok := n.consumers.Load(c.number(1)); ok {
			consumer.(*Consumer).arrive(c.number(1), parseEntry(positionOf(c.bytes(2)), payload))
		}
	case kindCloseConsumer:
		if consumer, ok := n.consumers.Load(c.number(1)); ok {
			consumer.(*Consumer).end(errors.New("connection closed: the broker has let go of the topic"))
		}
	case kindPing:
		go n.send(command{kind: kindPong})
	case kindChallenge:
		go n.renewCredentials()
	default:
		if tags, isAnswer := answerTags[c.kind]; isAnswer {
			if waiting, ok := n.answers.LoadAndDelete(c.number(tags.request)); ok {
				waiting.(chan command) <- c
			}
		}
	}
}

func (n *conn) renewCredentials() {
	if method, secret, err := n.credentials(); err != nil {
		n.fail(err)
	} else {
		n.send(challengeReply(method, secret))
	}
}

// send writes a command, or else ends the connection. A socket takes one Write at a time, whole.
func (n *conn) send(c command) {
	_ = n.socket.SetWriteDeadline(time.Now().Add(n.client.options.RequestTimeout))
	if _, err := n.socket.Write(c.frame()); err != nil {
		n.fail(err)
	}
}

// request sends a command under a new number, and waits for its answer.
func (n *conn) request(ctx context.Context, numbered func(id uint64) command) (fields, error) {
	id, answered := n.client.ids.Add(1), make(chan command, 1)
	n.answers.Store(id, answered)
	defer n.answers.Delete(id)
	n.send(numbered(id))
	select {
	case answer := <-answered:
		return answer.fields, answer.refusal()
	case <-time.After(n.client.options.RequestTimeout):
		return nil, errors.New("the request timed out")
	case <-n.alive.Done():
		return nil, context.Cause(n.alive)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
