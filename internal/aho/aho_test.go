package aho

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// check compares a search with strings.Contains, with rows for no state but the root, for a few, and for all.
func check(t *testing.T, words []string, texts ...string) {
	t.Helper()
	slices.Sort(words)
	words = slices.Compact(words)
	var found Set
	for _, cells := range []int{0, 40, maxCells} {
		a := build(words, cells)
		for _, text := range texts {
			var want []int32
			for i, word := range words {
				if strings.Contains(text, word) {
					want = append(want, int32(i))
				}
			}
			if a.Search([]byte(text), &found); !slices.Equal(found.Sorted(), want) {
				t.Fatalf("with %d cells, %.200q has the words %v, want %v, of %.40q", cells, text, found.Members, want, words[:min(len(words), 40)])
			}
		}
	}
}

func randomTexts(rng *rand.Rand, count, least, most int, letters string) []string {
	texts := make([]string, count)
	for i := range texts {
		text := make([]byte, least+rng.IntN(most-least+1))
		for j := range text {
			text[j] = letters[rng.IntN(len(letters))]
		}
		texts[i] = string(text)
	}
	return texts
}

func TestASearchFindsJustTheWordsThatOccur(t *testing.T) {
	for seed := range uint64(300) {
		rng, letters := rand.New(rand.NewPCG(seed, 0)), "ab\x00\xffc"[:2+seed%4]
		check(t, randomTexts(rng, rng.IntN(30), 0, 6, letters), randomTexts(rng, 10, 0, 40, letters+"z")...)
	}
}

func TestMoreStatesThanARowCanName(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	words := randomTexts(rng, 20_000, 8, 16, "abcd")
	if states := len(New(slices.Compact(slices.Sorted(slices.Values(words)))).labels); states <= 1<<16 {
		t.Fatalf("there are only %d states", states)
	}
	check(t, words, strings.Join(words[:100], ""), strings.Join(randomTexts(rng, 50, 8, 16, "abcd"), "z"))
}

func TestWordsMayUseEveryByte(t *testing.T) {
	var words []string
	for b := range 256 {
		words = append(words, string([]byte{byte(b), byte(255 - b)}))
	}
	check(t, words, "\x00\xff\x00", "\x7f\x80\x81")
}

func FuzzSearch(f *testing.F) {
	f.Add("he,she,his,hers", "ushers")
	f.Add(",a,aa,aaa", "aab")
	f.Fuzz(func(t *testing.T, words, text string) { check(t, strings.Split(words, ","), text) })
}

func BenchmarkSearch(b *testing.B) {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	rng := rand.New(rand.NewPCG(1, 0))
	text := []byte(randomTexts(rng, 1, 1<<20, 1<<20, letters+"    ")[0])
	for _, count := range []int{240, 24_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			a, found := New(slices.Compact(slices.Sorted(slices.Values(randomTexts(rng, count, 6, 14, letters))))), new(Set)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				a.Search(text, found)
			}
		})
	}
}
