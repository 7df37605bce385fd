package codec

import (
	"strconv"
	"strings"
)

// An item is an element of an array that is read, as by @from("point[1]") or @from("point.1").
type item struct {
	index int
	path  *path
}

// withDots makes each subscript of a path a part of its own.
func withDots(from string) string { return strings.ReplaceAll(from, "[", ".[") }

// noteItem lets a member whose name is a number stand for that element of an array too.
func (p *path) noteItem(name string) {
	if index, err := strconv.ParseUint(strings.Trim(name, "[]"), 10, 31); err == nil {
		p.items = append(p.items, item{int(index), p.members[name]})
	}
}

// scanItems reads the array at start, fills the cells of a path's items, and returns where it ends.
func (d *Decoder) scanItems(s string, start int, array *path, depth int) int {
	end, _ := scanValue(s, start, depth)
	if end == invalid {
		return invalid
	}
	for n, i := 0, skipSpace(s, start+1); i < end-1; n++ {
		next, kind := scanValue(s, i, depth+1)
		for _, it := range array.items {
			if it.index != n {
				continue
			}
			if kind == jsonObject && it.path.members != nil {
				d.scanObject(s, i, it.path, depth+2)
			} else if kind == jsonArray && it.path.items != nil {
				d.scanItems(s, i, it.path, depth+1)
			}
			if it.path.cell >= 0 {
				d.cells[it.path.cell].set(d.jsonCell(s[i:next], kind))
			}
		}
		i = skipSpace(s, skipSpace(s, next)+1)
	}
	return end
}
