package diag

import "strings"

// Closest returns the candidate that name is most likely a misspelling of.
// Letter case is ignored, and one edit is allowed for every three letters, up to three.
// Ties go to the first in alphabetical order, whatever the candidates' order.
func Closest(name string, candidates []string) (best string, ok bool) {
	typed := []rune(strings.ToLower(name))
	least := min(max(len(typed), 3)/3, 3) // the most edits that are allowed, and then the fewest that were found
	if len(typed) == 1 {
		least = 0 // every other single letter is one edit away
	}
	for _, candidate := range candidates {
		meant := []rune(strings.ToLower(candidate))
		if candidate == name || max(len(typed)-len(meant), len(meant)-len(typed)) > least {
			continue
		}
		distance := editDistance(typed, meant)
		winsTie := distance == least && (!ok || candidate < best)
		if distance < least || winsTie {
			best, least, ok = candidate, distance, true
		}
	}
	return best, ok
}

// editDistance counts the insertions, deletions, replacements and swaps of
// neighbours that turn a into b.
func editDistance(a, b []rune) int {
	twoUp, above, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range above {
		above[j] = j
	}
	for i := 1; i <= len(a); i++ {
		row[0] = i
		for j := 1; j <= len(b); j++ {
			replace := above[j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			row[j] = min(above[j]+1, row[j-1]+1, replace)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], twoUp[j-2]+1)
			}
		}
		twoUp, above, row = above, row, twoUp
	}
	return above[len(b)]
}
