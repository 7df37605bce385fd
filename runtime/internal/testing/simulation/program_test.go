package simulation

import (
	"strings"

	"cep/compiler"
	"cep/runtime/internal/engine"
	"cep/stdlib"
)

// A mix is a set of features, one bit for each.
type mix uint

// Two features read a table of the topic `blocks`: one with no zone, and one in a zone.
const (
	barred, unwelcome mix = 1 << 5, 1 << 9
	blockTable            = barred | unwelcome
)

// What a feature needs, beside Order and Visit.
const (
	needsPaid = 1 << iota
	needsBlock
	needsDetail // a field of Order
	needsOrder  // an `@order` on Order and Visit
)

var features = []struct {
	needs int
	text  string
}{
	{needsPaid, `
rule unpaid {
  on o: Order
  then no Paid
  within 400ms
  emit Unpaid { user: o.user }
}
rule careless by user {
  on a: Unpaid
  then b: Unpaid
  within 1s
  emit Careless { user, first: a.id, second: b.id }
}`},
	{needsPaid, `
rule settled {
  on o: Order(amount > 2)
  then next p: Paid
  within 500ms
  emit Settled { id, amount: o.amount }
}`},
	{0, `
rule spending by user {
  on w: Order over sliding(600ms)
  where sum(w.amount) > 8
  throttle 200ms
  emit Spending { user, total: sum(w.amount), since: now - started }
}`},
	{0, `
rule per_user by user {
  on w: Order over tumbling(300ms)
  emit Subtotal { user, total: sum(w.amount) }
}
rule overall global {
  on w: Subtotal over tumbling(500ms)
  emit Total { users: collect(w.user), total: sum(w.total) }
  zone "east"
}
rule falling global {
  on a: Total
  then next b: Total(total < a.total)
  within 1s
  emit Fall { from: a.total, to: b.total }
}`},
	{needsBlock, `
rule unchallenged by user {
  on o: Order(amount > 4)
  then no Block
  within 500ms
  emit Unchallenged { user, id: o.id }
}`},
	{needsBlock, `
rule barred {
  on o: Order
  where o.user in blocked
  emit Barred { id, user: o.user, since: blocked[o.user].at }
}`},
	{0, `
rule large {
  on o: Order(amount > 6)
  emit Large { user: o.user, amount: o.amount }
}
table last_large: Large by user ttl 800ms
rule returning {
  on v: Visit
  where user in last_large
  emit Returning { user, amount: last_large[user].amount }
  zone "west"
}`},
	{0, `
rule absent {
  with visits: Visit over sliding(350ms)
  when count(visits) == 0
  emit Gone { user }
  clear { emit Back { user } }
  ttl 1s
}`},
	{0, `
state visits: int = 0 by user ttl 1s
rule counted {
  on Visit(page > 1)
  set visits = visits + 1
  emit Counted { user, visits }
}`},
	{needsBlock, `
rule unwelcome {
  on v: Visit
  where user in blocked
  emit Unwelcome { user, since: blocked[user].at }
  zone "east"
}`},
	{needsDetail, `
state lines: int = 0 by user ttl 1s
rule picking by user @meta({ team: "stock" }) {
  on o: Order
  each line in o.detail.lines if line.qty > 0 {
    set lines = lines + 1
    emit Pick { sku: string(line.sku) ?? "none", line, lines }
  }
}
rule demand by sku {
  on w: Pick over sliding(600ms)
  where strings.glob(sku, ["A*", "n?ne"])
  emit Demand { sku, kinds: count_distinct(w.line), lines: lists.distinct([p.line for p in w]), qty: sum(int(p.line.qty) for p in w) }
}`},
	{0, `
rule routing {
  on o: Order(amount > 2)
  emit Route { cidr: "10.${o.id % 2}.0.0/${o.amount % 3 * 8}", amount: o.amount }
}
table routes: Route by network(cidr) ttl 800ms delete when amount > 7
rule routed {
  on v: Visit
  let ip = "10.${v.page}.0.1"
  where ip in routes
  emit Routed { user, cidr: routes[ip].cidr }
}`},
	{needsOrder, `
rule ordering { on o: Order  emit Step { size: o.amount } }
rule visiting { on v: Visit  emit Step { size: v.page } }
rule stepping global {
  on w: Step over last(3)
  emit Steps { sizes: collect(w.size) }
  ttl 1s
}`},
	{0, `
rule pulse {
  with w: Visit over latest(page, 700ms)
  every 250ms offset 50ms
  emit Pulse { user, pages: [v.page for v in top(w.page, 2)] }
  ttl 600ms
}
rule busiest global {
  on w: Pulse over session(0s)
  emit Busiest { user: top([len(w.pages), w.user], 1)[0].user }
}
rule clocked global {
  with w: Order over sliding(400ms)
  every 400ms
  emit Clocked { orders: count(w) }
}`},
	{0, `
rule browsing by user {
  on (v: Visit then o: Order)+ until sum(o.amount) > 6
  then (Visit then Visit gap 200ms) or (small: Order{2} while sum(small.amount) < 9)
  deadline last(o).at + 500ms
  within 1s
  emit Browsed { user, rounds: count(v) }
  timeout { emit Browsed { user, rounds: -count(v) } }
}`},
}

func (m mix) needs() (needs int) {
	for i, f := range features {
		if m&(1<<i) != 0 {
			needs |= f.needs
		}
	}
	return needs
}

func (m mix) text() string {
	var rules strings.Builder
	needs := m.needs()
	for i, f := range features {
		if m&(1<<i) != 0 {
			rules.WriteString(f.text)
		}
	}
	const at = `at: time @time @format("unix_ms")`
	detail := ""
	if needs&needsDetail != 0 {
		detail = " detail: json? rush: bool"
	}
	order := ""
	if needs&needsOrder != 0 {
		order = " @order"
	}
	head := `event Order { id: int @key ` + at + detail + ` user: string amount: int` + order + ` serial: int @id }
event Visit { user: string @key ` + at + " page: int" + order + " }\n"
	shop := "Order | Visit"
	if needs&needsPaid != 0 {
		head, shop = head+`event Paid { id: int @key `+at+" }\n", shop+" | Paid"
	}
	head += "channel shop: " + shop + ` from "shop" lateness 100ms` + "\n"
	if needs&needsBlock != 0 {
		head += `event Block { user: string @key ` + at + ` lifted: bool }
channel blocks: Block from "blocks" lateness 200ms`
		if m&passiveBlocks != 0 {
			head += " passive"
		}
		head += "\n"
	}
	if m&blockTable != 0 {
		head += "table blocked: Block by user ttl 1s delete when lifted\n"
	}
	return head + rules.String()
}

var compiled = map[mix]*engine.Program{}

func (m mix) program() *engine.Program {
	if compiled[m] == nil {
		p, err := compiler.CompileText("shop.cep", m.text(), compiler.Options{})
		if err != nil {
			panic(err)
		}
		if compiled[m], err = engine.Load(p.Network, stdlib.Standard()); err != nil {
			panic(err)
		}
	}
	return compiled[m]
}
