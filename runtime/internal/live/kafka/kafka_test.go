package kafka

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// What needs a broker is tested in runtime/node/e2e, so that only one is started.

const password = "hunter2"

func TestAddresses(t *testing.T) {
	for text, want := range map[string]string{
		"kafka://a:1,b/logins":                        "[a:1 b:9092] kafka:logins",
		"kafka://[::1],[::2]:7/a.b-c_d#eu":            "[[::1]:9092 [::2]:7] kafka:a.b-c_d#eu",
		"kafka://ann:" + password + "@a:1/logins":     "takes no user, password or options",
		"kafka://ann:a/" + password + "@a:1/logins":   "takes no user, password or options",
		"kafka://a:1/logins?password=" + password:     "takes no user, password or options",
		"kafka://ann:" + password + "/logins":         "starts with its brokers",
		"kafka:///logins":                             "starts with its brokers",
		"kafka://a:1,/logins":                         "starts with its brokers",
		"kafka://a:70000/logins":                      "starts with its brokers",
		"kafka://a:1":                                 "ends with one topic",
		"kafka://a:1/a,b":                             "ends with one topic",
		"kafka://a:1/a#":                              "ends with one topic",
		"kafka://a:1/" + strings.Repeat(password, 40): "ends with one topic",
	} {
		a, err := ParseAddress(text)
		got := fmt.Sprint(a.Brokers, " ", a.Name())
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || strings.Contains(got, password) {
			t.Errorf("%s gives %q, want %q", text, got, want)
		}
	}
}

func TestBadAccess(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, []byte(password+"\n"+password), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, access := range map[string]Access{
		"holds no certificate":                   {CAFile: file},
		"--kafka-tls-key go together":            {CertFile: file},
		"--kafka-tls-cert and --kafka-tls-key: ": {CertFile: file, KeyFile: file},
		"CEP_KAFKA_PASSWORD) go together":        {Mechanism: "plain", User: "ann"},
		"--kafka-sasl must be":                   {User: "ann", Password: password},
		"--kafka-password-file cannot be read":   {Mechanism: "plain", User: "ann", PasswordFile: password},
		"on one line":                            {Mechanism: "plain", User: "ann", PasswordFile: file},
	} {
		if _, err := access.options([]string{"a:1"}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), password) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
