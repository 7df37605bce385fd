package check

import (
	"slices"

	"cep/compiler/network"
	"cep/internal/codec"
	"cep/lang/ast"
	"cep/lang/diag"
)

const (
	impliedInput  = "events"
	impliedOutput = "results"
	defaultTag    = "type"
)

// markReplicated notes the types of replicated channels, which rules must know before channels are checked.
func (c *checker) markReplicated() {
	for _, decl := range c.channels.all {
		for _, name := range decl.Types {
			if e, ok := c.events.lookup(name.Text); ok && decl.Replicated != nil {
				e.replicated = true
			}
		}
	}
}

// checkChannels builds the declared channels, and then the implied ones for the types that are left.
func (c *checker) checkChannels() {
	if len(c.channels.all) > network.MaxChannels {
		c.report(diag.TooLarge, c.channels.names[network.MaxChannels], "a program may have at most %d channels", network.MaxChannels).
			Helpf("let several types share one")
		return
	}
	homes := c.declareChannels()
	c.warnOfUnfed(homes)
	c.implyChannels(homes)
	for _, ch := range c.program.Channels {
		c.tellTypesApart(ch)
	}
	for _, ch := range c.program.Channels {
		if !c.failed() {
			c.checkCells(ch)
		}
	}
	for i, decl := range c.channels.all {
		if decl.Passive != nil {
			c.checkPassive(decl.Passive, c.program.Channels[i])
		}
		if !c.failed() {
			c.warnOfHiddenTags(decl, c.program.Channels[i])
		}
	}
}

// declareChannels builds the declared channels, and returns those that each type is in.
func (c *checker) declareChannels() map[*event][]*network.Channel {
	homes := map[*event][]*network.Channel{}
	for _, decl := range c.channels.all {
		ch := c.channel(decl)
		c.program.Channels = append(c.program.Channels, ch)
		for _, name := range decl.Types {
			if e := c.eventNamed(name); e != nil && c.mayJoin(ch, homes[e], name) {
				ch.Types = append(ch.Types, e.index)
				homes[e] = append(homes[e], ch)
			}
		}
	}
	return homes
}

// implyChannels puts each type that is in no channel in `results` if rules emit it, and else in `events`.
// One that serves only as a fixed table's rows, or as a record in other types, needs neither.
func (c *checker) implyChannels(homes map[*event][]*network.Channel) {
	var inputs, outputs []int
	for _, e := range c.events.all {
		isOnlyData := !e.read && (e.tabulated || e.contained && e.out.Untimed)
		switch {
		case homes[e] != nil:
		case e.emitters != nil:
			outputs = append(outputs, e.index)
		case !isOnlyData:
			inputs = append(inputs, e.index)
		}
	}
	c.imply(&network.Channel{Name: impliedInput, From: impliedInput, Types: inputs, Lateness: -1})
	c.imply(&network.Channel{Name: impliedOutput, To: impliedOutput, Types: outputs, Lateness: -1})
}

// tellTypesApart checks that a row of the channel has one type, by patterns or else by a tag.
func (c *checker) tellTypesApart(ch *network.Channel) {
	if c.isPatterned(ch) {
		ch.Format = codec.FormatOf(c.program, ch)
		c.checkPatterned(ch)
		return
	}
	if len(ch.Types) > 1 && ch.TagField == "" {
		ch.TagField = defaultTag
	}
	c.checkTags(ch)
}

// warnOfUnfed tells of a type that rules wait for in vain, most likely because its channel lacks a `from`.
func (c *checker) warnOfUnfed(homes map[*event][]*network.Channel) {
	inbound := func(ch *network.Channel) bool { return ch.From != "" }
	for _, decl := range c.channels.all {
		for _, name := range decl.Types {
			if e, ok := c.events.lookup(name.Text); ok && e.read && e.emitters == nil && !c.failed() && !slices.ContainsFunc(homes[e], inbound) {
				c.report(diag.NeverHappens, name, "no %s ever arrives: no rule emits it, and this channel is read from no topic", name.Text).
					Helpf("for input, write `from %q`", decl.Name.Text)
			}
		}
	}
}

func (c *checker) channel(decl *ast.Channel) *network.Channel {
	ch := &network.Channel{Name: decl.Name.Text, Lateness: -1, Replicated: decl.Replicated != nil, Passive: decl.Passive != nil}
	ch.From, ch.To = c.nonEmpty(decl.From, "a topic"), c.nonEmpty(decl.To, "a topic")
	ch.TagField = c.nonEmpty(decl.Tag, "the tag's field")
	ch.Format = c.format(decl)
	if decl.From != nil && decl.To != nil {
		c.report(diag.BadChannel, decl.To, "`%s` has both `from` and `to`, but a channel goes one way", ch.Name).
			Helpf("declare a second channel for what is written out")
	}
	if decl.Lateness == nil {
		return ch
	}
	ch.Lateness = c.duration(decl.Lateness, "`lateness`", 0)
	if decl.From == nil {
		c.report(diag.BadChannel, decl.Lateness, "`lateness` is for input, but `%s` is read from no topic", ch.Name).
			Helpf("add `from %q`, or remove the lateness: events that rules emit are never late", ch.Name)
	}
	return ch
}

// checkPassive refuses the word where a rule would see events out of their order.
func (c *checker) checkPassive(word *ast.Name, ch *network.Channel) {
	if ch.From == "" {
		c.report(diag.BadChannel, word, "`passive` is for input, but `%s` is read from no topic", ch.Name).
			Helpf("remove the word: only input can hold the clock")
		return
	}
	for _, index := range ch.Types {
		if e := c.events.all[index]; e.reader != nil {
			c.report(diag.BadChannel, word, "only tables may read a passive channel, but the rule `%s` reads %s", e.reader.name.Text, e.name.Text).
				Helpf("remove `passive`, or let the rule look %s up in a table", e.name.Text)
			return
		}
	}
}

func (c *checker) nonEmpty(text *ast.Text, what string) string {
	if text == nil {
		return ""
	}
	if text.Value == "" {
		c.report(diag.BadConstant, text, "%s needs a name", what).Helpf("write it between the quotes")
	}
	return text.Value
}

// mayJoin reports whether a type that is in some channels may be in ch too.
// It may come in by several, but what rules emit must have one way to go.
func (c *checker) mayJoin(ch *network.Channel, homes []*network.Channel, name *ast.Name) bool {
	for _, other := range homes {
		local := ch.From+ch.To == "" || other.From+other.To == ""
		switch {
		case other == ch:
			c.report(diag.BadChannel, name, "%s is listed twice", name.Text).Helpf("remove one")
		case local || ch.From == "" && other.From == "":
			c.report(diag.BadChannel, name, "%s is already in the channel `%s`", name.Text, other.Name).
				Helpf("a type may come in by several channels, but goes out by one; emit a second type for a second topic")
		case ch.Replicated != other.Replicated:
			c.report(diag.BadChannel, name, "%s is also in `%s`, and only one of the two is replicated", name.Text, other.Name).
				Helpf("make both `replicated`, or neither")
		default:
			continue
		}
		return false
	}
	return true
}

// imply adds an implied channel, or gives its types to the declared one of the same name.
func (c *checker) imply(implied *network.Channel) {
	if len(implied.Types) == 0 {
		return
	}
	i := slices.IndexFunc(c.program.Channels, func(ch *network.Channel) bool { return ch.Name == implied.Name })
	if i < 0 {
		c.program.Channels = append(c.program.Channels, implied)
		return
	}
	ch := c.program.Channels[i]
	if (ch.From == "") != (implied.From == "") || (ch.To == "") != (implied.To == "") || ch.Replicated {
		name := c.program.Types[implied.Types[0]].Name
		c.report(diag.BadChannel, c.channels.names[i], "%s is in no channel and so belongs to `%s`, which this one cannot stand for", name, ch.Name).
			Helpf("rename this channel, or put %s in one", name)
		return
	}
	ch.Types = append(ch.Types, implied.Types...)
}

func (c *checker) checkTags(ch *network.Channel) {
	owners := map[string]string{}
	for _, index := range ch.Types {
		t := c.program.Types[index]
		if owner, taken := owners[t.Tag]; taken {
			c.report(diag.BadChannel, c.events.names[index], "%s and %s have the same tag %q in the channel `%s`", owner, t.Name, t.Tag, ch.Name).
				Helpf("give each its own `@tag`, or declare one type and tell its events apart in filters")
		}
		owners[t.Tag] = t.Name
	}
}

// warnOfHiddenTags tells of results that a declared channel would publish with a field of their own in place of the tag.
func (c *checker) warnOfHiddenTags(decl *ast.Channel, ch *network.Channel) {
	for _, name := range decl.Types {
		e, _ := c.events.lookup(name.Text)
		record := e.out.Record
		if i := record.FieldIndex(ch.TagField); ch.To != "" && i >= 0 && !record.Fields[i].Hidden {
			c.report(diag.HiddenTag, name, "%s has a field `%s`, which is published in place of the tag of `%s`", name.Text, ch.TagField, ch.Name).
				Helpf("give the channel another tag, such as `tag \"event_type\"`, or rename the field")
		}
	}
}
