package diag

import (
	"strings"
	"testing"
)

// mark returns a list with one error at the first occurrence of part in text.
func mark(text, part string) List {
	var list List
	at := strings.Index(text, part)
	list.Add(UnexpectedToken, NewFile("a.cep", text).Span(at, at+len(part)), "wrong").Helpf("mend it")
	return list
}

func TestRender(t *testing.T) {
	for name, c := range map[string]struct{ text, part, place, line, marks string }{
		"plain":         {"one two\n", "two", "1:5", "one two", "    ^^^"},
		"Windows":       {"\uFEFFone two\r\n", "two", "1:5", "one two", "    ^^^"},
		"tabs and wide": {"\t日本 é two", "two", "1:7", " 日本 é two", "        ^^^"},
		"several lines": {"one two\nthree", "two\nthree", "1:5", "one two", "    ^^^"},
		"escape":        {"\x1b[2J two", "two", "1:6", "\uFFFD[2J two", "     ^^^"},
		"long": {
			strings.Repeat("a", 500) + "two" + strings.Repeat("b", 500), "two", "1:501",
			"…" + strings.Repeat("a", 40) + "two" + strings.Repeat("b", 74) + "…", strings.Repeat(" ", 41) + "^^^",
		},
	} {
		want := "a.cep:" + c.place + ": error[E0101]: wrong\n  |\n1 | " + c.line + "\n  | " + c.marks + "\n  = help: mend it\n"
		var got strings.Builder
		if err := Render(&got, mark(c.text, c.part)); err != nil || got.String() != want {
			t.Errorf("%s (%v):\n%s\nwant:\n%s", name, err, &got, want)
		}
	}
}

func TestWarningsDoNotCrowdOutAnError(t *testing.T) {
	file := NewFile("a.cep", strings.Repeat("x\n", 100))
	var list List
	for i := range 60 {
		list.Add(&Code{ID: "W0001"}, file.Span(2*i, 2*i+1), "odd")
	}
	if list.Err() != nil {
		t.Error("warnings alone are an error")
	}
	list.Add(UnexpectedToken, file.Span(198, 199), "wrong")
	if got := list.Error(); !strings.HasPrefix(got, "a.cep:100:1: error") || !strings.HasSuffix(got, "… and 60 more") {
		t.Errorf("got:\n%s", got)
	}
}

func TestSortedDropsRepeats(t *testing.T) {
	file := NewFile("a.cep", "one two")
	var list List
	for _, at := range []int{4, 0, 4} {
		list.Add(UnexpectedToken, file.Span(at, at+3), "wrong")
	}
	if got := list.Sorted(); len(got) != 2 || got[0].Span.Source() != "one" {
		t.Errorf("got:\n%s", got)
	}
}

func TestClosest(t *testing.T) {
	candidates := []string{"amount", "count", "at", "b", "User"}
	for name, want := range map[string]string{"amout": "amount", "conut": "count", "user": "User", "a": "", "merchant": ""} {
		if got, _ := Closest(name, candidates); got != want {
			t.Errorf("Closest(%q) = %q, want %q", name, got, want)
		}
	}
}
