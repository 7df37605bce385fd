package loose

import "cmp"

// CompareInt orders a number and an int exactly.
func (n Number) CompareInt(k int64) int {
	whole, fits := n.Int()
	switch {
	case !fits:
		return n.sign()
	case whole == k && n.digits() > n.nearPoint(): // its fraction decides
		return n.sign()
	}
	return cmp.Compare(whole, k)
}
