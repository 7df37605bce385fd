package e2e

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"cep/runtime/internal/testing/kafkatest"
)

func kafkaLogin(t *testing.T, k *kafkatest.Broker, mechanism, password string) []string {
	return []string{"--kafka-tls-ca", k.CAFile, "--kafka-sasl", mechanism, "--kafka-user", kafkatest.User, "--kafka-password-file", write(t, "password", password+"\n")}
}

func TestKafkaAccess(t *testing.T) {
	t.Parallel()
	const wrong = "wrong-secret"
	k := kafkatest.Own(t)
	in, program := k.Topic(1), write(t, "echo.cep", kafkaEcho)
	k.Send(in, 0, kafkaNotes(1)...)
	for _, c := range []struct {
		address string
		flags   []string
		refusal string
	}{
		{k.TLS, []string{"--kafka-tls-ca", k.CAFile, "--kafka-tls-cert", k.CertFile, "--kafka-tls-key", k.KeyFile}, ""},
		{k.SASL, kafkaLogin(t, k, "plain", kafkatest.Password), ""},
		{k.SASL, kafkaLogin(t, k, "scram-sha-256", kafkatest.Password), ""},
		{k.SASL, kafkaLogin(t, k, "SCRAM-SHA-512", kafkatest.Password), ""},
		{k.TLS, []string{"--kafka-tls"}, "name the brokers' authority with --kafka-tls-ca"},
		{k.TLS, []string{"--kafka-tls-ca", k.CAFile}, "--kafka-tls-cert"},
		{k.TLS, nil, "add --kafka-tls"},
		{k.SASL, []string{"--kafka-tls-ca", k.CAFile}, "--kafka-sasl"},
		{k.SASL, kafkaLogin(t, k, "plain", wrong), "refuses the user or the password"},
		{k.SASL, kafkaLogin(t, k, "scram-sha-512", wrong), "refuses the user or the password"},
	} {
		args := slices.Concat([]string{program, "kafka://" + c.address + "/" + in}, c.flags)
		if c.refusal != "" {
			s := serve(t, args...)
			s.says(c.refusal)
			if s.stop(); strings.Contains(s.errors.String(), wrong) {
				t.Errorf("the log has the password:\n%s", &s.errors)
			}
			continue
		}
		out := k.Topic(1)
		s := serve(t, append(args, "--to", "kafka://"+c.address+"/"+out)...)
		sameResults(t, kafkaLines(k.Read(out, 1)), s.results(1))
		s.stop()
	}
}

// The rights are granted one by one, as the problems ask for them, and are those that the manual lists.
func TestKafkaLeastRights(t *testing.T) {
	t.Parallel()
	k := kafkatest.Own(t)
	in, out, progress := k.Topic(1), k.Topic(1), k.Topic(1, "cleanup.policy=compact")
	grant := func(user string, on *kadm.ACLBuilder, operations ...kadm.ACLOperation) {
		created, err := k.Admin.CreateACLs(k.Context(), on.Allow("User:"+user).Operations(operations...))
		k.Check(err)
		k.Check(cmp.Or(created[0].Err, created[len(created)-1].Err))
	}
	topics := func(names ...string) *kadm.ACLBuilder {
		return kadm.NewACLs().Topics(names...).ResourcePatternType(kadm.ACLPatternLiteral)
	}
	ids := func() *kadm.ACLBuilder {
		return kadm.NewACLs().TransactionalIDs(progress + "-").ResourcePatternType(kadm.ACLPatternPrefixed)
	}
	grant("other", topics(in, out, progress), kadm.OpRead) // what has an ACL is closed to the rest
	grant("other", ids(), kadm.OpWrite)
	k.Send(in, 0, kafkaNotes(1)...)

	address := "kafka://" + k.SASL + "/"
	s := serve(t, append(kafkaLogin(t, k, "plain", kafkatest.Password), write(t, "echo.cep", kafkaEcho), address+in, "--to", address+out, "--kafka-progress", progress)...)
	s.says("refuses access to the topic " + in)
	s.says("refuses access to the topic " + out)
	grant(kafkatest.User, topics(in), kadm.OpRead)
	grant(kafkatest.User, topics(out), kadm.OpWrite)
	s.says("refuses access to the topic " + progress)
	grant(kafkatest.User, topics(progress), kadm.OpWrite, kadm.OpRead)
	s.says("grant Write on those with the prefix " + progress + "-")
	grant(kafkatest.User, ids(), kadm.OpWrite)
	sameResults(t, kafkaLines(k.Read(out, 1)), s.results(1))
	s.says("it works again")
}
