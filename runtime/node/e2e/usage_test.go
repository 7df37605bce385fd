package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

const mebibyte = 1 << 20

// procFile returns one of the files in which Linux describes a process.
func procFile(t testing.TB, pid int, name string) string {
	t.Helper()
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// resident returns the process's resident memory in MiB.
func (p *process) resident() float64 {
	p.t.Helper()
	pages := strings.Fields(procFile(p.t, p.cmd.Process.Pid, "statm"))[1]
	return decode[float64](p.t, pages) * float64(os.Getpagesize()) / mebibyte
}

// cpu returns the seconds of CPU that the process has used.
func (p *process) cpu() float64 { return cpuOf(p.t, p.cmd.Process.Pid) }

// ownCPU returns those of the benchmark itself, which holds the producer and the bare consumer.
func ownCPU(t testing.TB) float64 { return cpuOf(t, os.Getpid()) }

func cpuOf(t testing.TB, pid int) float64 {
	t.Helper()
	const user, system, ticksPerSecond = 13, 14, 100
	fields := strings.Fields(procFile(t, pid, "stat"))
	return (decode[float64](t, fields[user]) + decode[float64](t, fields[system])) / ticksPerSecond
}

// cpu returns the seconds of CPU that the living nodes have used.
func (c *cluster) cpu() (seconds float64) {
	for _, n := range c.alive() {
		seconds += n.cpu()
	}
	return seconds
}

// brokerWork is what a broker has done since it started, for all its users.
type brokerWork struct{ cpu, adminCalls float64 }

func (c *cluster) brokerWork() brokerWork {
	c.t.Helper()
	response, err := http.Get(c.pulsar.AdminURL + "/metrics/")
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	metrics, err := io.ReadAll(response.Body)
	if err != nil {
		c.t.Fatal(err)
	}
	metric := func(name string) float64 {
		found := regexp.MustCompile(`\n` + name + `\S* (\S+)`).FindSubmatch(metrics)
		if found == nil {
			c.t.Fatalf("the broker has no metric %s", name)
		}
		return decode[float64](c.t, string(found[1]))
	}
	return brokerWork{metric("process_cpu_seconds_total"), metric("jetty_requests_total")}
}

// topicUsage is what the broker has counted for a topic, or for several together.
type topicUsage struct {
	StorageSize    float64
	BacklogSize    float64 // the part of it that is not acknowledged
	MsgInCounter   float64
	BytesInCounter float64
}

// topics has the usage of each topic and partition, by its short name.
type topics map[string]topicUsage

func (c *cluster) topics() topics {
	c.t.Helper()
	all := topics{}
	for _, name := range decode[[]string](c.t, string(c.pulsar.Admin(c.t, http.MethodGet, "persistent/"+c.pulsar.Namespace, nil))) {
		if name = path.Base(name); !strings.HasPrefix(name, "__") { // those are the broker's own
			all[name] = decode[topicUsage](c.t, string(c.pulsar.Admin(c.t, http.MethodGet, c.pulsar.Topic(name)+"/stats", nil)))
		}
	}
	return all
}

// sum adds up the topics whose names match a pattern.
func (ts topics) sum(pattern string) (total topicUsage) {
	for name, u := range ts {
		if match, _ := path.Match(pattern, name); match {
			total.StorageSize += u.StorageSize
			total.BacklogSize += u.BacklogSize
			total.MsgInCounter += u.MsgInCounter
			total.BytesInCounter += u.BytesInCounter
		}
	}
	return total
}
