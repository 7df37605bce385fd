// Embedder is a user's program, which the gate for releases builds with the library of each.
//
//	embedder save|restore|forget PROGRAM CHANNEL ROWS FOLDER
//
// It cuts the rows at several places, and for each prints the results that follow the cut. With save, one engine takes
// all rows, and leaves a snapshot in the folder at the cut. With restore it starts from that, and with forget from nothing.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"cep/runtime/cep"
)

const cuts = 12

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func main() {
	verb, path, channel, folder := os.Args[1], os.Args[2], os.Args[3], os.Args[5]
	program := must(cep.CompileFS(os.DirFS(filepath.Dir(path)), filepath.Base(path)))
	rows := strings.Split(strings.TrimSpace(string(must(os.ReadFile(os.Args[4])))), "\n")
	for cut := len(rows); cut > 0; cut -= 1 + len(rows)/cuts {
		engine, snapshot := program.NewEngine(), filepath.Join(folder, fmt.Sprint(cut))
		switch verb {
		case "save":
			for _, row := range rows[:cut] {
				_, _ = engine.Push(channel, row) // What comes before the cut is not compared.
			}
			if err := os.WriteFile(snapshot, must(engine.Snapshot()), 0o666); err != nil {
				log.Fatal(err)
			}
		case "restore":
			engine = must(program.Restore(must(os.ReadFile(snapshot))))
		}
		fmt.Println("after row", cut)
		for _, row := range rows[cut:] {
			show(engine.Push(channel, row))
		}
		show(engine.Advance(time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)))
	}
}

func show(results []cep.Result, err error) {
	for _, r := range results {
		fmt.Printf("%s\n", must(json.Marshal(r)))
	}
	if err != nil {
		fmt.Println("a finding")
	}
}
