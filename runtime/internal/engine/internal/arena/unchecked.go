//go:build !race

package arena

const checked = false
