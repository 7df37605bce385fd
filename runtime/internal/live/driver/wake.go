package driver

// Wake starts silence afresh, for sources that are kept waiting. It is for the loop's goroutine.
func (l *Loop) Wake() { l.silence.Awake = l.Now() }
