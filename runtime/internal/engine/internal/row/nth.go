package row

import "cep/lang/value"

// NthValue returns one of some values whose bytes follow each other, from 0. It is missing if there are too few.
func NthValue(data []byte, nth int) (v value.Value) {
	for range nth + 1 {
		var err error
		if v, data, err = value.Decode(data); err != nil {
			return value.Value{}
		}
	}
	return v
}
