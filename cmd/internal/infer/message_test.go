package infer

import (
	"regexp"
	"strings"
	"testing"
)

// messageForms gives, for each pattern, messages that have it.
var messageForms = map[string][]string{
	`^Failed password for (invalid user )?(?<user>.*) from (?<ip>\S+) port (?<port>\d+)`: {
		"Failed password for root from 192.0.2.1 port 22 ssh2", "Failed password for invalid user bob from 2001:db8::1 port 5 ssh2",
		"Failed password for invalid user  from 192.0.2.1 port 22 ssh2", "Failed password for user from 192.0.2.1 port 22 ssh2",
		"Failed password for invalid user a from b from 192.0.2.1 port 22 ssh2",
	},
	`^Invalid user (?<user>.*) from (?<ip>\S+)`: {
		"Invalid user a.b from 192.0.2.1", "Invalid user 123 from 192.0.2.1", "Invalid user  from 192.0.2.1",
		"Invalid user  0101 from 192.0.2.1", "Invalid user user from 192.0.2.1",
	},
	`^Received disconnect from (?<ip>\S+) port (?<port>\d+)\S*`: {"Received disconnect from 192.0.2.1 port 22:11: Bye Bye [preauth]"},
	`^Received disconnect from (?<ip>\S+):`:                     {"Received disconnect from 192.0.2.1: Bye"},
	`^Invalid user (?<user>.*) from`:                            {"Invalid user bob from gate.example"},
	`^Too many failures for invalid user (?<user>\S+)`:          {"Too many failures for invalid user bob [preauth]"},
	`^pam_unix\(cron:session\): opened for user (?<user>[^\s(]+)\S*`: {
		"pam_unix(cron:session): opened for user root(uid=0) by (uid=0)",
	},
	`^New session (?<session>\d+) of user (?<user>\S+)\.`: {"New session 7 of user a.b."},
	`^denied \S+  time=(?<time_2>\S*) IN=(?<in_>\S*)`:     {"denied /a/`b`  time=1 IN=", "denied \xff  time= IN=x"},
}

func TestMessagesAreSortedIntoForms(t *testing.T) {
	for want, messages := range messageForms {
		for _, message := range messages {
			if got := formOf(message).pattern; got != want {
				t.Errorf("%q has the form\n%s, want\n%s", message, got, want)
			}
		}
	}
}

var offer = regexp.MustCompile(`(?m)^// (event (\w+) .*)`)

// FuzzOffers checks that the type that is offered for a message compiles, and takes that message.
func FuzzOffers(f *testing.F) {
	for _, messages := range messageForms {
		for _, message := range messages {
			f.Add(message)
		}
	}
	f.Fuzz(func(t *testing.T, message string) {
		text := "Mar  1 09:00:01 gate app[1]: " + message + "\n"
		if form := formOf(message); form.groups == nil || form.title == "" || strings.ContainsAny(message, "\r\n\f") {
			return
		}
		program, err := declare("auth.log", text)
		if err != nil {
			return
		}
		found := offer.FindStringSubmatch(program)
		alone := found[1] + "\nchannel auth: " + found[2] + ` from "auth" format "syslog"`
		if refused := refusedRows(t, alone, text); refused != nil {
			t.Errorf("%s refuses %q", alone, refused)
		}
	})
}

func TestTheCommonestFormsAreOfferedFirst(t *testing.T) {
	const head = "Mar  1 09:00:01 gate sshd[1]: "
	program, err := declare("auth.log", head+"Invalid user a from 192.0.2.1\n"+strings.Repeat(head+"Failed none for a from 192.0.2.1\n", 2))
	if err != nil {
		t.Fatal(err)
	}
	offers := offer.FindAllStringSubmatch(program, -1)
	if len(offers) != 2 || offers[0][2] != "FailedNone" || offers[1][2] != "InvalidUser" {
		t.Fatal(program)
	}
	mustContain(t, offers[0][1], `user: string?  ip: string @key  line: string @from("$row") }`)
}
