// Package powercut tests that a server loses nothing when its power is cut.
//
// A seed makes a story: a generated program, its rows as posts and from a followed source, steps of the real time, and
// perhaps a deploy and a forget. The story is told once with no crash, and must then give what `cep run` gives. It is
// told again to a server whose disk loses power at one write after another, and must give the same.
//
// The seed fixes the story and the chances. Which write is the one that is cut also depends on pebble's goroutines.
package powercut
