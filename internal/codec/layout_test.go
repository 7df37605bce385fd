package codec_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"cep/internal/codec"
)

const (
	logins = `event Login { user: string @key  at: time @time  ok: bool }`

	annRow, bobRow = `{"user":"änn","at":"2026-03-01T09:00:00Z","ok":true}`, `{"user":"bob","at":"2026-03-01T09:00:01Z","ok":false}`
	ann, bob       = "Login" + annRow, "Login" + bobRow

	cleanJSON = annRow + "\n" + bobRow + "\n"
	cleanCSV  = "user,at,ok\nänn,2026-03-01T09:00:00Z,true\nbob,2026-03-01T09:00:01Z,false\n"
)

func swap(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

func pretty(text string) string { return swap(text, "{", "{\n  ", `,"`, ",\n  \"", "}", "\n}") }

func utf16(text string, order unicode.Endianness) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return b.String()
}

func zstded(text string) string {
	w, _ := zstd.NewWriter(nil)
	return string(w.EncodeAll([]byte(text), nil))
}

var savedForms = map[string]string{
	"lines":                cleanJSON,
	"no last newline":      annRow + "\n" + bobRow,
	"blank lines":          "\n \n" + annRow + "\n\n\t\n  " + bobRow + "  \n\n",
	"JSON CRLF":            swap(cleanJSON, "\n", "\r\n"),
	"joined with marks":    "\ufeff" + annRow + "\n\ufeff" + bobRow,
	"JSON UTF-16":          utf16(cleanJSON, unicode.BigEndian),
	"spaced":               swap(cleanJSON, `":`, `" : `, `,"`, ` , "`),
	"pretty":               pretty(cleanJSON),
	"array":                "[" + annRow + "," + bobRow + "]",
	"pretty array":         pretty("[\n" + annRow + ",\n" + bobRow + "\n]\n"),
	"an array a line":      "[" + annRow + "]\n[" + bobRow + "]\n",
	"wrapped":              `{"at":"now","ids":[1],"none":[],"rows":[` + annRow + "," + bobRow + `],"more":{"x":[{}]}}` + "\n",
	"joined wrappers":      `{"rows":[` + annRow + `],"n":1}{"rows":[]}` + "\n" + pretty(`{"n":[1],"more":[`+bobRow+`]}`),
	"wrappers on lines":    `{"rows":[]}` + "\n" + `{"rows":[` + annRow + "]}\n" + `{"rows":[` + bobRow + "]}\n",
	"many empty wrappers":  strings.Repeat(`{"rows":[]}`, 101) + `{"rows":[` + annRow + "," + bobRow + "]}",
	"marked wrappers":      "\ufeff" + `{"rows":[],"errors":[]}` + "\n\ufeff" + `{"rows":[` + annRow + "]}\n\ufeff" + `{"rows":[` + bobRow + "]}",
	"array, then wrappers": `[]{"other":[]}{"rows":[` + annRow + "]}[" + bobRow + "]",
	"pretty wrapped":       pretty(`{"rows":[` + annRow + "," + bobRow + `]}`),
	"rows with arrays":     swap(cleanJSON, "}", `,"items":[{"a":"]}\"\\"}]}`),
	"arrays in arrays":     swap("["+annRow+","+bobRow+"]", "}", `,"items":[{"a":"]}\"\\"}]}`),
	"CSV":                  cleanCSV,
	"CSV CRLF":             swap(cleanCSV, "\n", "\r\n"),
	"CSV CR":               swap(cleanCSV, "\n", "\r"),
	"CSV mark":             "\ufeff" + cleanCSV,
	"CSV UTF-16":           utf16(swap(cleanCSV, ",", "\t", "\n", "\r\n"), unicode.LittleEndian),
	"semicolons":           swap(cleanCSV, ",", ";"),
	"bars":                 swap(cleanCSV, ",", "|"),
	"sep line":             "sep=^\r\n" + swap(cleanCSV, ",", "^"),
	"titles":               "[Logins] of \"March\n\nuser,all\n,,\n" + cleanCSV,
	"empty rows":           swap(cleanCSV, "\n", "\n\n,,\n\"\",\"\"\n"),
	"letter case":          swap(cleanCSV, "user,at", "USER,At", "true", "TRUE", "false", "False"),
	"spaces":               swap(cleanCSV, ",", " , ", "\n", " \n "),
	"all quoted":           `"` + strings.TrimSuffix(swap(cleanCSV, ",", `","`, "\n", "\"\n\""), `"`),
	"other columns":        swap(cleanCSV, "ok\n", "ok,x,\n", "e\n", "e,\"a\n\xe9\",\n"),
	"header again":         swap(cleanCSV, "bob", "user,at,ok\nbob"),
	"gzip":                 gzipped(cleanCSV),
	"zstd":                 zstded("\ufeff" + cleanJSON),
}

func TestFormsGiveTheCleanRows(t *testing.T) {
	f := compile(t, logins)
	for name, text := range savedForms {
		t.Run(name, func(t *testing.T) {
			expect(t, f.read(text), ann, bob)
			expect(t, f.readFrom(iotest.OneByteReader(strings.NewReader(text)), codec.Source{Live: true}), ann, bob)
		})
	}
}

func TestDamagedInput(t *testing.T) {
	f := compile(t, logins)
	const bobCells = "bob,2026-03-01T09:00:01Z,false\n"
	for name, c := range map[string][]string{
		"empty":                {""},
		"header alone":         {"user,at,ok"},
		"empty array":          {"[ ]"},
		"empty wrapped array":  {`{"rows":[]}`},
		"one row with items":   {swap(annRow, "}", `,"items":[{"a":1}]}`), ann},
		"first line cut":       {annRow[:20] + "\n" + bobRow, "line 1: the JSON ends too soon*", bob},
		"first line not JSON":  {annRow[20:] + "\n" + bobRow, "line 1: *", bob},
		"bad syntax":           {annRow + "\n{'a':1}\n" + bobRow, ann, "line 2: not valid JSON at byte 2*", bob},
		"no object":            {annRow + "\n[1]\n" + bobRow, ann, "line 2: a row must be a JSON object: [1]", bob},
		"two on a line":        {annRow + "\n{}{}\n", ann, "line 2: more follows the object on its line: {}"},
		"odd elements":         {"[" + annRow + ",\n7,\"]\",\n" + bobRow + "]", ann, "line 2: element 2: *object: 7", "line 2: *", bob},
		"array cut":            {"[" + annRow + ",\n" + bobRow[:9], ann, "failed: in:2: the row that starts here never closes*"},
		"array not closed":     {"[" + annRow, ann, "failed: in:1: the array never closes*"},
		"wrapper not closed":   {`{"a":[` + annRow + "]", ann, "failed: *does not close*"},
		"two arrays":           {`{"a":[` + annRow + `],"b":[{}]}`, `failed: *more than one array of objects ("a" and "b")*`},
		"two arrays, later":    {`{"a":[` + annRow + `]}{"a":[` + bobRow + `],"b":[{}]}`, ann, `failed: in:1: *more than one array of objects ("a" and "b")*`},
		"a wrapper among rows": {`{"rows":[` + annRow + "]}\n" + bobRow, "line 1: field `user` is missing*", bob},
		"bad rows with histories": {
			strings.Repeat(`{"ok":true,"history":[`+annRow+"]}\n", 2) + swap(bobRow, "}", `,"history":[]}`), "line 1: *", "line 2: *", bob,
		},
		"a first element is bad": {`{"ok":true,"a":[{"user":"x","ok":1},` + annRow + `]}{"a":[` + bobRow + "]}", "line 1: element 1: *", ann, bob},
		"later wrapper cut":      {`{"a":[` + annRow + "]}\n" + `{"a":[` + bobRow, ann, bob, "failed: in:2: the array never closes*"},
		"later element":          {`{"a":[` + annRow + "]\n}\n" + `{"a":[` + bobRow + ",7]}", ann, bob, "line 3: element 2: *"},
		"rows with items":        {swap(annRow, "}", `,"items":[`+bobRow+`]}`) + "\n" + bobRow, ann, bob},
		"a log":                  {"Mar  1 09:00:01 gate sshd[411]: hello\n", "failed: *`format \"syslog\"` would read"},
		"absent column":          {"Title\nuser,when,ok\n", `failed: in:2: the header has no column "at"*"user", "when", "ok"`},
		"twin columns":           {"user,at,ok,at\n", `failed: in:1: columns 2 and 4 are both named "at"*`},
		"workbook":               {"PK\x03\x04\x14\x00", "failed: *not text*"},
		"xz":                     {"\xfd7zXZ\x00\x04\n\x01,\x02\n", "failed: in: this is not text*other than gzip and zstd*"},
		"short row":              {"user,at,ok\nx,y\n" + bobCells, "line 2: the row has only 2 of the header's 3 cells*", bob},
		"open quote":             {"user,at,ok\n\"x,y,z\n" + bobCells + bobCells, "line 2: a quote opens a cell and never closes*", bob, bob},
		"open quote, then another": {
			"user,at,ok\n\"x,y,z\n" + bobCells + `"bob"` + bobCells[3:] + "x", "line 2: *never closes*", bob, bob, "line 5: *",
		},
		"gzip cut": {gzipped(cleanJSON)[:len(gzipped(cleanJSON))-4], ann, bob, "failed: in: the gzip data is cut off*"},
	} {
		t.Run(name, func(t *testing.T) { expect(t, f.read(c[0]), c[1:]...) })
	}
}

func TestLimits(t *testing.T) {
	f := compile(t, logins)
	nested := func(depth int) string {
		return swap(annRow, "}", `,"x":`+strings.Repeat("[", depth-1)+strings.Repeat("]", depth-1)+"}")
	}
	long := swap(annRow, "änn", strings.Repeat("x", 17<<20))
	for name, c := range map[string][]string{
		"deepest":         {nested(1000) + "\n" + bobRow, ann, bob},
		"too deep":        {nested(1001) + "\n" + nested(400_000) + "\n" + bobRow, "line 1: *deeper than the limit of 1000*", "line 2: *deeper*", bob},
		"never shallower": {strings.Repeat("[", 400_000) + "\n" + bobRow, "line 1: *deeper*", bob},
		"long first line": {long + "\n" + bobRow + "\nx", "line 1: the row is longer than the limit of 16 MiB*", bob, "line 3: *"},
		"long element":    {"[" + long + ",\n" + bobRow + "]", "line 1: *longer*", bob},
		"long CSV row":    {swap(cleanCSV, "änn", `"`+long), "line 2: *longer*", bob},
	} {
		t.Run(name, func(t *testing.T) { expect(t, f.read(c[0]), c[1:]...) })
	}
}

func TestLongFirstRowOfJSONLinesIsNoWrapper(t *testing.T) {
	text := `{"items":[` + strings.Repeat(`{"a":"`+strings.Repeat("x", 1<<20)+`"},`, 17) + "{}]," + annRow[1:] + "\n" + bobRow
	got := compile(t, logins).readFrom(strings.NewReader(text), codec.Source{Name: "in.jsonl"})
	expect(t, got, "line 1: the row is longer than the limit*", bob)
}

func TestLargeWrappersAreJoinedToo(t *testing.T) {
	padding := `"pad":"` + strings.Repeat("x", 1<<20) + `"`
	page := `{` + padding + `,"rows":[` + strings.Repeat(swap(annRow, "}", ","+padding+"},"), 17) + bobRow + `],` + padding + "}"
	want := append(slices.Repeat([]string{ann}, 17), bob)
	expect(t, compile(t, logins).read(page+page), slices.Concat(want, want)...)
}

func TestARowThatIsReadWholeIsNoWrapper(t *testing.T) {
	f := compile(t, `event E { raw: json @from("$row")  at: time @time = time.parse(raw.day, "%F") }`)
	const row = `{"day":"2026-03-01","items":[{"sku":"a"}]}`
	expect(t, f.read(row), `E{"raw":`+row+",*")
	expect(t, f.read(`{"rows":[`+row+`],"next":1}{"rows":[`+row+`],"next":2}`), `E{"raw":`+row+",*", `E{"raw":`+row+",*")
}

func TestRowsKeepTheirPlaceAcrossChunks(t *testing.T) {
	f := compile(t, logins)
	const count = 40_000
	for name, c := range map[string]struct {
		text        string
		first, step int64
	}{
		"lines":   {strings.Repeat(annRow+"\n\n", count), 1, 2},
		"wrapped": {"{\n\"rows\":[" + strings.Repeat(pretty(annRow)+",\n", count-1) + pretty(annRow) + "]}", 2, 5},
		"CSV":     {"Title\nuser,at,ok\n" + strings.Repeat("\"a\nb\",2026-03-01,true\n", count), 3, 2},
	} {
		var n int64
		err := f.each(strings.NewReader(c.text), codec.Source{}, func(_ *codec.Decoder, _ *codec.Chunk, row *codec.Row) {
			if row.Kind != codec.Event || row.Line != c.first+n*c.step || !strings.HasPrefix(c.text[row.Offset:], row.Raw) {
				t.Fatalf("%s: row %d is %s, at line %d and offset %d", name, n, f.show(row), row.Line, row.Offset)
			}
			n++
		})
		if err != nil || n != count {
			t.Errorf("%s: %d rows, and then %v", name, n, err)
		}
	}
}

func TestOpenQuoteCostsOneRowOfALargeFile(t *testing.T) {
	const count = 60_000 // more than the quote is followed for
	got := compile(t, logins).read("user,at,ok\n\"x,y,z\n" + strings.Repeat("bob,2026-03-01T09:00:01Z,false\n", count))
	if len(got) != count+1 {
		t.Fatalf("%d rows", len(got))
	}
	expect(t, []string{got[0], got[1], got[count]}, "line 2: *never closes*", bob, bob)
}

func TestLiveRowsAreHandedOverBeforeMoreIsRead(t *testing.T) {
	f := compile(t, logins)
	for _, arrived := range []string{annRow + "\n", pretty(annRow), "[" + annRow, "user,at,ok\nänn,2026-03-01T09:00:00Z,true\n"} {
		waited := false
		pause := readerFunc(func([]byte) (int, error) { waited = true; return 0, errors.New("pause") })
		var early []string
		_ = f.each(io.MultiReader(strings.NewReader(arrived), pause), codec.Source{Live: true}, func(_ *codec.Decoder, _ *codec.Chunk, row *codec.Row) {
			if !waited {
				early = append(early, f.show(row))
			}
		})
		expect(t, early, ann)
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
