package driver

import (
	"fmt"
	"maps"
	"slices"

	"cep/compiler/network"
	"cep/internal/codec"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/watermark"
)

// maxInputs is as many parts as a position can tell apart. The number 0 is for events that come from a state file.
const maxInputs = 1<<16 - 2

// A source is what a driver knows of one. It is kept when a start leaves it out, so that a later one can go on with it.
type source struct {
	watermark.Source
	id     SourceID
	isOpen bool // the last start named it, and the program reads its channel
	parts  map[int]*input

	disorder watermark.Disorder
	late     watermark.Recent
}

// An input is one part of a source.
type input struct {
	watermark.Input
	name, place string
	backlog     int64
}

// InboundChannel returns the place in a program of the inbound channel with a name, or -1.
func InboundChannel(net *network.Network, name string) int {
	return slices.IndexFunc(net.Channels, func(c *network.Channel) bool { return c.From != "" && c.Name == name })
}

// Schema returns how the rows of a channel are read, or nil if the program does not read it.
func (d *Driver) Schema(channel string) *codec.Schema {
	if i := InboundChannel(d.Program.Net, channel); i >= 0 {
		return d.schemas[i]
	}
	return nil
}

// Places returns how far each part of a source has come.
func (d *Driver) Places(id SourceID) map[int]string {
	places := map[int]string{}
	if s := d.find(id); s != nil {
		for part, in := range s.parts {
			if in.place != "" {
				places[part] = in.place
			}
		}
	}
	return places
}

func (d *Driver) find(id SourceID) *source {
	if i := slices.IndexFunc(d.sources, func(s *source) bool { return s.id == id }); i >= 0 {
		return d.sources[i]
	}
	return nil
}

// ensure returns a source, which it adds if it is new.
func (d *Driver) ensure(id SourceID) *source {
	s := d.find(id)
	if s == nil {
		s = &source{Source: watermark.Source{Pulse: watermark.NewPulse(), Newest: order.Start}, id: id, parts: map[int]*input{}}
		d.sources = append(d.sources, s)
	}
	return s
}

// start holds the clock until each source has said how its parts stand.
func (d *Driver) start(settings Settings, at int64) {
	d.settings = settings
	if d.pieces == 0 {
		d.restored = d.clock.Time
	}
	for _, in := range d.inputs.Inputs {
		in.State, in.WasCaughtUp = live.Ended, false
	}
	for _, id := range settings.Sources {
		d.ensure(id)
	}
	for _, s := range d.sources {
		d.describe(s)
		if !s.isOpen {
			continue
		}
		if whole, err := d.part(s, live.Whole, at); err == nil { // else its first piece is refused, with the cause
			whole.State = live.Behind
		}
	}
}

// describe notes how the program and the settings have a source read.
func (d *Driver) describe(s *source) {
	net := d.Program.Net
	index := InboundChannel(net, s.id.Channel)
	s.isOpen = index >= 0 && slices.Contains(d.settings.Sources, s.id)
	if !s.isOpen {
		for _, in := range s.parts { // so that they hold no clock
			in.State = live.Ended
		}
		return
	}
	s.Channel, s.Ordered, s.Passive = uint16(index), net.IsOrdered(index), net.Channels[index].Passive
	s.Untimed, s.Lateness = watermark.IsUntimed(net, index), watermark.LatenessOf(net, index, d.settings.Lateness)
	d.command.Adjust(s.id, &s.Source)
}

// part returns one of a source's, which it adds if it is new.
func (d *Driver) part(s *source, part int, at int64) (*input, error) {
	if in := s.parts[part]; in != nil {
		return in, nil
	}
	if len(d.inputs.Inputs) >= maxInputs {
		return nil, fmt.Errorf("the sources have more than %d files and partitions", maxInputs)
	}
	in := &input{name: s.id.Name, Input: watermark.Input{Number: d.freeNumber(), State: live.Ended, Newest: order.Start, Marked: order.Start, Quiet: at}}
	d.addPart(s, part, in)
	return in, nil
}

func (d *Driver) addPart(s *source, part int, in *input) {
	in.Source, s.parts[part] = &s.Source, in
	d.inputs.Inputs = append(d.inputs.Inputs, &in.Input)
}

// freeNumber returns one above all that are in use, or else the least that is not.
func (d *Driver) freeNumber() uint16 {
	var top uint16
	for _, in := range d.inputs.Inputs {
		top = max(top, in.Number)
	}
	if top < maxInputs {
		return top + 1
	}
	used := map[uint16]bool{}
	for _, in := range d.inputs.Inputs {
		used[in.Number] = true
	}
	free := uint16(1)
	for used[free] {
		free++
	}
	return free
}

func (d *Driver) removePart(s *source, part int) {
	if gone := s.parts[part]; gone != nil {
		d.inputs.Inputs = slices.DeleteFunc(d.inputs.Inputs, func(in *watermark.Input) bool { return in == &gone.Input })
		delete(s.parts, part)
	}
}

// sortedParts returns the numbers by which the source knows its parts.
func (s *source) sortedParts() []int { return slices.Sorted(maps.Keys(s.parts)) }
