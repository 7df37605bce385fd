package serve

// A Refusal says why a server has not started with a program that is not its folder's. It has changed nothing.
type Refusal string

func (r Refusal) Error() string { return string(r) }
