// Package compat is the gate for releases. It has only tests, which `make compat` runs with the build tag compat.
//
// They build each release from the project's history, and show that the present code serves its Go API, gives its
// results, and goes on from its snapshots. The upgrade of a running application is tested in runtime/node/e2e.
package compat
