package timefmt

import (
	"fmt"
	"slices"
	"strconv"
	"time"
)

// goLayouts are the directives that package time can write.
var goLayouts = [256]string{
	'Y': "2006", 'y': "06", 'm': "01", 'd': "02", 'e': "_2", 'j': "002", 'H': "15", 'I': "03", 'M': "04", 'S': "05",
	'p': "PM", 'b': "Jan", 'B': "January", 'a': "Mon", 'A': "Monday", 'z': "-0700", 'Z': "MST",
}

func appendLayout(dst []byte, t time.Time, layout []item) []byte {
	for _, it := range layout {
		start := len(dst)
		dst = it.append(dst, t)
		for it.unpadded && len(dst) > start+1 && (dst[start] == '0' || dst[start] == ' ') {
			dst = slices.Delete(dst, start, start+1)
		}
	}
	return dst
}

func (it item) append(dst []byte, t time.Time) []byte {
	switch {
	case !it.directive:
		return append(dst, it.char)
	case it.char == 'f':
		digits := it.digits
		if digits == 0 {
			digits = 6
		}
		return append(dst, strconv.Itoa(1e9 + t.Nanosecond())[1:1+digits]...)
	case it.char == 's':
		return strconv.AppendInt(dst, t.Unix(), 10)
	case it.char == 'w':
		return append(dst, '0'+byte(t.Weekday()))
	case it.char == 'u':
		return append(dst, '1'+byte(t.Weekday()+6)%7)
	case it.char == 'k':
		return fmt.Appendf(dst, "%2d", t.Hour())
	case it.char == 'l':
		return fmt.Appendf(dst, "%2s", t.Format("3"))
	case it.char == 'G':
		year, _ := t.ISOWeek()
		return strconv.AppendInt(dst, int64(year), 10)
	case it.char == 'V':
		_, week := t.ISOWeek()
		return fmt.Appendf(dst, "%02d", week)
	case it.char == 'z' && it.colon:
		return t.AppendFormat(dst, "-07:00")
	}
	return t.AppendFormat(dst, goLayouts[it.char])
}
