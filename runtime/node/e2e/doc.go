// Package e2e has no code of its own. Its tests run real cep processes on a real broker, harm them, and compare
// what they publish with a run on files.
//
// A test takes a cluster (cluster_test.go), whose nodes are processes (process_test.go), and most feed it the
// live traffic of a small shop (traffic_test.go). A failing test prints every node's log.
//
//	CEP_TEST_SEEDS=1-20 go test -run Chaos -timeout 2h    the long chaos run, once for each seed
//	go test -run '^$' -bench Pause -benchtime 3x          how long results pause in a failure
package e2e
