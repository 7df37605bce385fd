package e2e

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const soakedProgram = `
event Order { id: int @key  at: time @time @format("unix_ms")  customer: string  amount: int }
event Paid  { id: int @key  at: time @time @format("unix_ms") }
channel shop: Order | Paid from "shop" lateness 0s

rule unpaid { on o: Order then no Paid within 5s emit Unpaid { amount: o.amount } }
rule spree by customer {
  on o: Order
  with recent: Order over sliding(10s)
  where sum(recent.amount) < 0
  emit Spree {}
}
`

// TestServeLevelsOff feeds a server with small retention for as long as CEP_TEST_SERVE_SOAK says, such as 1h.
// Each order is a new key, one in four gives a result, and each post has a bad row.
func TestServeLevelsOff(t *testing.T) {
	const ordersPerPost, postEvery, samples = 40, 100 * time.Millisecond, 60
	length, err := time.ParseDuration(os.Getenv("CEP_TEST_SERVE_SOAK"))
	if err != nil || length < time.Minute {
		t.Skip("CEP_TEST_SERVE_SOAK gives no length of a minute or more, such as 1h")
	}
	program, out := filepath.Join(t.TempDir(), "shop.cep"), filepath.Join(t.TempDir(), "out.jsonl")
	if err := os.WriteFile(program, []byte(soakedProgram), 0o600); err != nil {
		t.Fatal(err)
	}
	s := serve(t, program, "--to", out, "--idle", "never", "--keep", min(length/10, time.Minute).String(), "--keep-size", "8MiB")

	memory, disk := make([]float64, samples), make([]float64, samples)
	began, posts := time.Now(), int(length/postEvery)
	for i := range posts {
		at := began.Add(time.Duration(i) * postEvery)
		time.Sleep(time.Until(at))
		s.ask(http.MethodPost, "/v1/events", soakedOrders(i*ordersPerPost, ordersPerPost, at.UnixMilli()))
		sample := i * samples / posts
		if i%5 == 0 {
			memory[sample], disk[sample] = max(memory[sample], s.resident()), max(disk[sample], folderMiB(s.folder))
		}
		if (i+1)*samples/posts > sample {
			t.Logf("%v: %.1f MiB resident, %.1f MiB on disk, %.1f%% of a core so far",
				time.Since(began).Round(time.Second), memory[sample], disk[sample], 100*s.cpu()/time.Since(began).Seconds())
		}
	}
	levelsOff(t, "the server's memory", memory)
	levelsOff(t, "the state folder", disk)

	s.ask(http.MethodPost, "/v1/events", fmt.Sprintf(`{"$clock":%q}`, time.Now().Add(6*time.Second).Format(time.RFC3339)))
	await(t, "a result for each unpaid order", func() bool {
		results, _ := os.ReadFile(out)
		return bytes.Count(results, []byte("\n")) == posts*ordersPerPost/4
	})
}

func soakedOrders(first, count int, at int64) string {
	var orders, payments strings.Builder
	for id := first; id < first+count; id++ {
		fmt.Fprintf(&orders, `{"type":"Order","id":%d,"at":%d,"customer":"c%d","amount":%d}`+"\n", id, at, id/3, id*7919%10007)
		if id%4 > 0 {
			fmt.Fprintf(&payments, `{"type":"Paid","id":%d,"at":%d}`+"\n", id, at+1)
		}
	}
	return orders.String() + payments.String() + `{"type":"Order","id":"bad"}` + "\n"
}

func folderMiB(path string) (size float64) {
	_ = filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if info, err := entry.Info(); err == nil { // else it has just been deleted
			size += float64(info.Size()) / mebibyte
		}
		return nil
	})
	return size
}
