package cep_test

import (
	"fmt"
	"log"
	"strings"
	"time"

	"cep/runtime/cep"
)

const orders = `
event Order { id: int @key  at: time @time }
event Paid  { id: int @key  at: time @time }

rule unpaid {
  on Order
  then no Paid
  within 10m
  emit Unpaid { id }
}`

type Event struct {
	Type string    `json:"type"`
	ID   int       `json:"id"`
	At   time.Time `json:"at"`
}

var nine = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)

func show(results []cep.Result, err error) {
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range results {
		fmt.Println(r.Time.Format(time.TimeOnly), r.Type, string(r.Data))
	}
}

func Example() {
	program, err := cep.Compile(orders)
	if err != nil {
		log.Fatal(err)
	}
	engine := program.NewEngine()
	show(engine.Push("events", Event{"Order", 1, nine}))
	show(engine.Push("events", Event{"Order", 2, nine.Add(time.Minute)}))
	show(engine.Push("events", []byte(`{"type": "Paid", "id": 1, "at": "2026-03-01T09:05:00Z"}`)))
	show(engine.Advance(nine.Add(time.Hour)))
	// Output: 09:11:00 Unpaid {"id":2}
}

func ExampleProgram_Restore() {
	program, err := cep.Compile(orders)
	if err != nil {
		log.Fatal(err)
	}
	before := program.NewEngine()
	show(before.Push("events", Event{"Order", 7, nine}))
	snapshot, err := before.Snapshot()
	if err != nil {
		log.Fatal(err)
	}

	after, err := program.Restore(snapshot)
	if err != nil {
		log.Fatal(err)
	}
	show(after.Advance(nine.Add(time.Hour)))
	// Output: 09:10:00 Unpaid {"id":7}
}

func ExampleFunction() {
	domain := cep.Function{Name: "mail.domain", Func: func(address string) (string, bool) {
		_, domain, found := strings.Cut(address, "@")
		return domain, found
	}}
	program, err := cep.Compile(`
		event Signup { email: string  at: time @time }
		rule throwaway {
		  on s: Signup(mail.domain(email) == "example.net")
		  emit Throwaway { email: s.email }
		}`, domain)
	if err != nil {
		log.Fatal(err)
	}
	engine := program.NewEngine()
	for _, email := range []string{"ann@example.org", "nobody", "bob@example.net"} {
		show(engine.Push("events", map[string]any{"email": email, "at": nine}))
	}
	// Output: 09:00:00 Throwaway {"email":"bob@example.net"}
}
