package network

func (c *coder) sequence(s *Sequence) {
	c.steps(&s.Steps, MaxGroupDepth)
	c.onlySince(2, len(s.Steps) > 0 && s.Steps[0].Mode != First)
	c.indexes(&s.Unless)
	number(c, &s.Within)
	c.indexes(&s.Reuse)
	slice(c, &s.Timeout, (*coder).action)
	if c.since(2, s.Deadline != nil) {
		c.expr(&s.Deadline)
	}
}

// steps is a chain of steps, in which groups may nest so deep.
func (c *coder) steps(steps *[]Step, depth int) {
	if depth < 0 && c.in != nil {
		c.in.Fail()
		return
	}
	slice(c, steps, func(c *coder, s *Step) { c.step(s, depth) })
}

func (c *coder) step(s *Step, depth int) {
	number(c, &s.Mode)
	c.indexes(&s.Sources)
	c.flag(&s.All)
	number(c, &s.Min)
	number(c, &s.Max)
	c.flag(&s.Many)
	c.indexes(&s.No)
	if c.since(2, !s.IsPlain()) {
		c.indexes(&s.NotNext)
		c.expr(&s.While)
		c.expr(&s.Until)
		slice(c, &s.Sides, func(c *coder, side *[]Step) { c.steps(side, depth-1) })
	}
}
