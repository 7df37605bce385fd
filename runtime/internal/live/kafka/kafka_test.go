package kafka

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// What needs a broker is tested in runtime/node/e2e, so that only one is started.

const secret = "hunter2"

func TestAddresses(t *testing.T) {
	for text, want := range map[string]string{
		"kafka://a:1,b/logins":                      "[a:1 b:9092] kafka:logins",
		"kafka://[::1],[::2]:7/a.b-c_d#eu":          "[[::1]:9092 [::2]:7] kafka:a.b-c_d#eu",
		"kafka://ann:" + secret + "@a:1/logins":     "takes no user, password or options",
		"kafka://ann:a/" + secret + "@a:1/logins":   "takes no user, password or options",
		"kafka://a:1/logins?password=" + secret:     "takes no user, password or options",
		"kafka://ann:" + secret + "/logins":         "starts with its brokers",
		"kafka:///logins":                           "starts with its brokers",
		"kafka://a:1,/logins":                       "starts with its brokers",
		"kafka://a:70000/logins":                    "starts with its brokers",
		"kafka://a:1":                               "ends with one topic",
		"kafka://a:1/a,b":                           "ends with one topic",
		"kafka://a:1/a#":                            "ends with one topic",
		"kafka://a:1/" + strings.Repeat(secret, 40): "ends with one topic",
	} {
		a, err := ParseAddress(text)
		got := fmt.Sprint(a.Brokers, " ", a.Name())
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || strings.Contains(got, secret) {
			t.Errorf("%s gives %q, want %q", text, got, want)
		}
	}
}

func TestBadAccess(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, []byte(secret+"\n"+secret), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, access := range map[string]Access{
		"holds no certificate":                   {CAFile: file},
		"--kafka-tls-key go together":            {CertFile: file},
		"--kafka-tls-cert and --kafka-tls-key: ": {CertFile: file, KeyFile: file},
		"CEP_KAFKA_PASSWORD) go together":        {Mechanism: "plain", User: "ann"},
		"--kafka-sasl must be":                   {User: "ann", Password: secret},
		"--kafka-password-file cannot be read":   {Mechanism: "plain", User: "ann", PasswordFile: secret},
		"on one line":                            {Mechanism: "plain", User: "ann", PasswordFile: file},
	} {
		if _, err := access.options([]string{"a:1"}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
