package console

import (
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"cep/runtime/internal/cluster/status"
)

// metricsOf serves a process's metrics, each with its application's name.
func metricsOf(self func() status.Node, cluster func() status.Cluster) http.Handler {
	registry := prometheus.NewRegistry()
	named := prometheus.WrapRegistererWith(prometheus.Labels{"application": cluster().Application}, registry)
	named.MustRegister(collector{self, cluster}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// A collector exports one node's own figures, and leaves those of the whole cluster to the leader.
// So sums over the nodes count nothing twice.
type collector struct {
	self    func() status.Node
	cluster func() status.Cluster
}

// Describe announces nothing, since which metrics there are depends on whether the node leads.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(metrics chan<- prometheus.Metric) {
	n, out := c.self(), exporter(metrics)
	out.put("node_info", "Always 1; the labels describe the node.", 1, "node", n.Name, "zone", n.Zone, "release", n.Release)
	out.put("ready", "Whether the node can take slots.", oneIf(n.NotReady == ""))
	out.put("problems", "Things that hold the node back now, such as a blocked topic.", float64(len(n.Problems)))
	out.put("leader", "Whether the node runs the clock.", oneIf(n.Clock != nil))
	out.put("slots_owned", "Slots that the node owns.", float64(len(n.Owns)))
	out.put("slots_standby", "Slots for which the node stands by.", float64(len(n.StandsBy)))
	out.put("held_bytes", "Memory of the events that wait for a tick.", float64(n.HeldBytes))
	for _, counter := range status.Counters {
		out.put(counter.Name, counter.Help, float64(*counter.In(&n.Counts)))
	}
	for rule, firings := range n.Fired {
		out.put("rule_firings_total", "Firings that acted.", float64(firings), "rule", rule)
	}
	for _, rule := range n.Rules {
		out.rule(rule)
	}
	if n.Clock != nil {
		out.clock(n)
	}
	if n.Server != nil {
		out.server(n.Server)
		return
	}
	out.put("broker_reachable", "Whether the node can write to Pulsar.", oneIf(n.Outage == ""))
	if n.Clock != nil {
		out.cluster(c.cluster())
	}
}

type exporter chan<- prometheus.Metric

func (out exporter) rule(r status.Rule) {
	out.put("rule_sessions", "Keys for which the rule keeps something.", float64(r.Sessions), "rule", r.Name)
	out.put("rule_sessions_waiting", "Sessions that wait for the clock.", float64(r.Waiting), "rule", r.Name)
	out.put("rule_sessions_on_disk", "Sessions that are on local disk.", float64(r.Spilled), "rule", r.Name)
	out.put("rule_memory_bytes", "An estimate of the memory of the rule's sessions.", float64(r.Bytes), "rule", r.Name)
}

func (out exporter) clock(leader status.Node) {
	clock := leader.Clock
	out.put("ticks_total", "Ticks of the application's clock.", float64(clock.Tick))
	out.put("rules_version", "The version of the rules that is active.", float64(clock.Version))
	out.put("slots", "Slots that need an owner.", float64(len(clock.Slots)))
	if !clock.Time.IsZero() {
		out.put("clock_seconds", "The event time up to which rules have run.", float64(clock.Time.UnixMilli())/1000)
		out.put("clock_lag_seconds", "How far the clock is behind real time.", leader.Time.Sub(clock.Time).Seconds())
	}
	if stall := clock.Stall; stall != nil {
		out.put("clock_stalled_seconds", "How long the clock has stood while input waits.", stall.Seconds, "cause", stall.Kind)
	}
	for _, c := range clock.Channels {
		out.put("channel_lateness_seconds", "How far behind the newest an event may be.", c.Lateness, "channel", c.Name)
		out.put("channel_needed_lateness_seconds", "The lateness that would have admitted the last hour's events.", c.Needed, "channel", c.Name)
		out.put("channel_stalled", "Whether the clock waits for steady input that has stopped.", oneIf(c.Stalled > 0), "channel", c.Name)
	}
	for _, input := range clock.Inputs {
		out.put("input_backlog_entries", "Entries not yet taken in; a batch is one.", float64(input.Backlog), "partition", input.Name)
		out.put("input_paused", "Whether intake of the partition is paused.", oneIf(input.Paused), "partition", input.Name)
	}
}

func (out exporter) cluster(c status.Cluster) {
	out.put("nodes_lost", "Nodes that have died, and that none has replaced.", float64(len(c.Lost)))
	out.put("slots_without_standby", "Slots that are meant to have a standby, and have none.", float64(len(c.WithoutStandby())))
}

func (out exporter) server(s *status.Server) {
	out.put("journal_bytes", "The journal's size on disk, with the results.", float64(s.JournalBytes))
	out.put("held_events", "Events that wait for the clock.", float64(s.HeldEvents))
	out.put("intake_stopped", "Whether the server refuses input.", oneIf(s.Refusing != ""))
	for _, d := range s.Destinations {
		out.put("destination_backlog_results", "Results that the destination has yet to take or pass over.", float64(d.Backlog), "destination", d.Name)
		out.put("destination_failing", "Whether the last try to deliver failed.", oneIf(d.Problem != ""), "destination", d.Name)
	}
}

// put exports one sample. Labels come as name and value in turn. By Prometheus's custom, the name tells a counter.
func (out exporter) put(name, help string, sample float64, labels ...string) {
	kind, named := prometheus.GaugeValue, prometheus.Labels{}
	if strings.HasSuffix(name, "_total") {
		kind = prometheus.CounterValue
	}
	for i := 0; i < len(labels); i += 2 {
		named[labels[i]] = strings.ToValidUTF8(labels[i+1], "\uFFFD")
	}
	out <- prometheus.MustNewConstMetric(prometheus.NewDesc("cep_"+name, help, nil, named), kind, sample)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
