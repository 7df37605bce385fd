package kafkatest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"cep/runtime/internal/testing/project"
)

// The one user of SASL, by any mechanism. It may do anything with what has no ACL.
const (
	User     = "ann"
	Password = "s3cret & more"
)

// startTimeout allows for downloading Kafka, the first time, on a busy machine.
const startTimeout = 10 * time.Minute

// A Broker is the process's own. Beside its plain listener it has others, each a HOST:PORT.
type Broker struct {
	*Kafka
	TLS  string // wants a client certificate
	SASL string // with TLS
	Certificates

	plain, gate, gated string
}

// Own connects to the broker of this process, which takes some ten seconds to start.
func Own(t testing.TB) *Broker {
	t.Helper()
	project.Tool(t, "java")
	project.Tool(t, "mvn")
	b, err := own()
	if err != nil {
		t.Fatal(err)
	}
	b.Kafka = connect(t, b.plain)
	return &b
}

// lifeline is the broker's standard input. It closes when this process ends, however it does, and that ends the broker.
var lifeline io.Closer

const supervise = `dir=$1; exec 3<&0; "$0" "$@" & broker=$!; (read -r _ <&3; kill -9 $broker 2>/dev/null; sleep 1; rm -rf "$dir") & wait $broker`

var own = sync.OnceValues(func() (b Broker, err error) {
	dir, err := os.MkdirTemp("", "cep-kafka")
	if err != nil {
		return b, err
	}
	if b.Certificates, err = issue(dir); err != nil {
		return b, err
	}
	ports := freePorts(6)
	at := func(i int) string { return "127.0.0.1:" + ports[i] }
	b.plain, b.TLS, b.SASL, b.gated, b.gate = at(0), at(2), at(3), at(4), at(5)
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		return b, err
	}
	defer log.Close()
	cmd := exec.Command("sh", append([]string{"-c", supervise, project.Path("kafka/start"), dir, ports[0], ports[1]}, b.settings(at(1))...)...)
	// A broker that lives for a minute never repays the optimising compiler.
	cmd.Stdout, cmd.Stderr, cmd.Env = log, log, append(os.Environ(), "JDK_JAVA_OPTIONS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
	if lifeline, err = cmd.StdinPipe(); err != nil {
		return b, err
	}
	if err := cmd.Start(); err != nil {
		return b, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	go func() {
		_, _ = cmd.Process.Wait()
		cancel()
	}()
	if err := addUser(ctx, b.plain); err != nil {
		said, _ := os.ReadFile(log.Name())
		_ = lifeline.Close()
		return b, fmt.Errorf("Kafka did not start: %w\n%.4000s", err, said)
	}
	return b, nil
})

func (b *Broker) settings(controller string) []string {
	const login = "org.apache.kafka.common.security."
	common := "PLAINTEXT://" + b.plain + ",TLS://" + b.TLS + ",SASL://" + b.SASL
	return []string{
		"listeners=" + common + ",GATED://" + b.gated + ",CONTROLLER://" + controller,
		"advertised.listeners=" + common + ",GATED://" + b.gate,
		"listener.security.protocol.map=PLAINTEXT:PLAINTEXT,TLS:SSL,SASL:SASL_SSL,GATED:PLAINTEXT,CONTROLLER:PLAINTEXT",
		"ssl.keystore.type=PEM", "ssl.keystore.location=" + b.brokerFile,
		"ssl.truststore.type=PEM", "ssl.truststore.location=" + b.CAFile, "listener.name.tls.ssl.client.auth=required",
		"sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
		"listener.name.sasl.plain.sasl.jaas.config=" + login + "plain.PlainLoginModule required user_" + User + "=" + strconv.Quote(Password) + ";",
		"listener.name.sasl.scram-sha-256.sasl.jaas.config=" + login + "scram.ScramLoginModule required;",
		"listener.name.sasl.scram-sha-512.sasl.jaas.config=" + login + "scram.ScramLoginModule required;",
		"authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer", "allow.everyone.if.no.acl.found=true", "super.users=User:ANONYMOUS",
		"log.retention.check.interval.ms=500", "log.initial.task.delay.ms=0",
		"num.network.threads=1", "log.cleaner.backoff.ms=200", "log.cleaner.dedupe.buffer.size=4000000",
	}
}

// addUser waits for the broker, and gives the user its passwords for SCRAM.
func addUser(ctx context.Context, address string) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(address))
	if err != nil {
		return err
	}
	defer client.Close()
	for _, mechanism := range []kadm.ScramMechanism{kadm.ScramSha256, kadm.ScramSha512} {
		for ; ; time.Sleep(200 * time.Millisecond) {
			altered, err := kadm.NewClient(client).AlterUserSCRAMs(ctx, nil, []kadm.UpsertSCRAM{{User: User, Mechanism: mechanism, Iterations: 4096, Password: Password}})
			if err = cmp.Or(err, altered.Error()); err == nil {
				break
			} else if ctx.Err() != nil {
				return err
			}
		}
	}
	return nil
}

// freePorts returns some that lie below those which the kernel hands out, so that no outgoing connection takes one
// while the broker starts, and above those of package pulsartest.
func freePorts(n int) (ports []string) {
	const lowest, span = 26000, 6000
	for port := lowest + rand.IntN(span); len(ports) < n; port++ {
		if listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port}); err == nil {
			_ = listener.Close()
			ports = append(ports, strconv.Itoa(port))
		}
	}
	return ports
}
