package spell

import "cep/lang/value"

// Time writes a time as results have it, such as 2026-03-01T09:00:00Z.
func Time(nanos int64) string { return value.Text(value.OfTime(nanos)) }

// Duration writes a duration as a program has it, such as 1h30m.
func Duration(nanos int64) string { return value.Text(value.OfDuration(nanos)) }
