package consume

import (
	"encoding/binary"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"

	"cep/runtime/internal/cluster/record"
)

// A command is what one frame says. Its kind is also the tag under which a BaseCommand holds its fields.
type command struct {
	kind protowire.Number
	fields
}

const (
	kindConnect        = 2
	kindConnected      = 3
	kindSubscribe      = 4
	kindMessage        = 9
	kindAck            = 10
	kindFlow           = 11
	kindSuccess        = 13
	kindError          = 14
	kindCloseConsumer  = 16
	kindPing           = 18
	kindPong           = 19
	kindLookup         = 23
	kindLookupAnswer   = 24
	kindLastID         = 29
	kindLastIDAnswer   = 30
	kindSchema         = 34
	kindSchemaAnswer   = 35
	kindChallenge      = 36
	kindChallengeReply = 37
	kindAckAnswer      = 38
)

const (
	protocolVersion = 20
	clientName      = "cep"
)

// frame returns [size of the rest][size of the command][command], the sizes in four bytes each.
func (c command) frame() []byte {
	frame := make(fields, 8, 24+len(c.fields)).withNumber(1, uint64(c.kind)).withBytes(c.kind, c.fields)
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
	binary.BigEndian.PutUint32(frame[4:], uint32(len(frame)-8))
	return frame
}

// cutSized splits off a part that follows its size, in four bytes.
func cutSized(b []byte) (part fields, rest []byte, ok bool) {
	if len(b) < 4 || uint64(binary.BigEndian.Uint32(b)) > uint64(len(b)-4) {
		return nil, b, false
	}
	end := 4 + int(binary.BigEndian.Uint32(b))
	return b[4:end], b[end:], true
}

// answerTags says, for each kind of answer, where it has its request's number, and an error's code and text.
var answerTags = map[protowire.Number]struct{ request, code, text protowire.Number }{
	kindSuccess:      {request: 1},
	kindError:        {1, 2, 3},
	kindLookupAnswer: {4, 6, 7},
	kindLastIDAnswer: {request: 2},
	kindSchemaAnswer: {1, 2, 3},
	kindAckAnswer:    {6, 4, 5},
}

var errorNames = []string{
	"UnknownError", "MetadataError", "PersistenceError", "AuthenticationError", "AuthorizationError", "ConsumerBusy", "ServiceNotReady",
	"ProducerBlockedQuotaExceededError", "ProducerBlockedQuotaExceededException", "ChecksumError", "UnsupportedVersionError",
	"TopicNotFound", "SubscriptionNotFound", "ConsumerNotFound", "TooManyRequests", "TopicTerminatedError", "ProducerBusy",
	"InvalidTopicName", "IncompatibleSchema", "ConsumerAssignError", "TransactionCoordinatorNotFound", "InvalidTxnStatus", "NotAllowedError",
}

// refusal returns the error in an answer, if it has one, in the words of Apache's client.
func (c command) refusal() error {
	tags := answerTags[c.kind]
	if tags.code == 0 || !c.has(tags.code) {
		return nil
	}
	return fmt.Errorf("server error: %s: %s", nameOf(errorNames, c.number(tags.code)), c.bytes(tags.text))
}

func connectCommand(method string, secret []byte, to address) command {
	renewsCredentials := fields{}.withFlag(1, true)
	f := fields{}.withText(1, clientName).withBytes(3, secret).withNumber(4, protocolVersion).withText(5, method).withBytes(10, renewsCredentials)
	if to.proxy != "" {
		f = f.withText(6, to.broker)
	}
	return command{kindConnect, f}
}

func challengeReply(method string, secret []byte) command {
	credentials := fields{}.withText(1, method).withBytes(2, secret)
	return command{kindChallengeReply, fields{}.withText(1, clientName).withBytes(2, credentials).withNumber(3, protocolVersion)}
}

func lookUpCommand(request uint64, topic string, authoritative bool, listener string) command {
	return command{kindLookup, fields{}.withText(1, topic).withNumber(2, request).withFlag(3, authoritative).withText(7, listener)}
}

func schemaCommand(request uint64, topic string, version int64) command {
	return command{kindSchema, fields{}.withNumber(1, request).withText(2, topic).withBytes(3, binary.BigEndian.AppendUint64(nil, uint64(version)))}
}

func subscribeCommand(request, consumer uint64, name string, s *Subscription) command {
	const exclusive, keyShared, earliest, sticky = 0, 3, 1, 1
	f := fields{}.withText(1, s.Topic).withText(2, name).withNumber(4, consumer).withNumber(5, request).withText(6, clientName)
	if s.Range != nil {
		hashes := fields{}.withNumber(1, uint64(s.Range.First)).withNumber(2, uint64(s.Range.Last))
		f = f.withNumber(3, keyShared).withNumber(13, earliest).withBytes(17, fields{}.withNumber(1, sticky).withBytes(3, hashes))
	} else {
		const durable = false
		f = f.withNumber(3, exclusive).withFlag(8, durable).withBytes(9, appendID(nil, s.After)).withFlag(11, s.Compacted).withNumber(16, s.secondsBack)
	}
	return command{kindSubscribe, f}
}

func flowCommand(consumer uint64, permits int64) command {
	return command{kindFlow, fields{}.withNumber(1, consumer).withNumber(2, uint64(permits))}
}

func ackCommand(request, consumer uint64, entries []record.Position) command {
	const individual = 0
	f := fields{}.withNumber(1, consumer).withNumber(2, individual).withNumber(8, request)
	var id fields
	for _, p := range entries {
		id = appendID(id[:0], p)
		f = f.withBytes(3, id)
	}
	return command{kindAck, f}
}

// ackThroughCommand gets no answer.
func ackThroughCommand(consumer uint64, through record.Position) command {
	const cumulative = 1
	return command{kindAck, fields{}.withNumber(1, consumer).withNumber(2, cumulative).withBytes(3, appendID(nil, through))}
}

// consumerCommand is a request that names only a consumer.
func consumerCommand(kind protowire.Number, request, consumer uint64) command {
	return command{kind, fields{}.withNumber(1, consumer).withNumber(2, request)}
}

func appendID(f fields, p record.Position) fields {
	return f.withNumber(1, uint64(p.Ledger)).withNumber(2, uint64(p.Entry))
}

func positionOf(id fields) record.Position {
	return record.Position{Ledger: int64(id.number(1)), Entry: int64(id.number(2))}
}
