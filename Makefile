PKG ?= ./...
BENCH ?= .
GOLANGCI_LINT ?= golangci-lint

.PHONY: test race compat lint pulsar kafka demo bench bench-files bench-server bench-cluster dist

# Tests and the linter leave out cmd/cep/default.pgo, with which every package is compiled a second time.

# Runs the tests, on the broker in CEP_TEST_PULSAR or else on one of their own.
test:
	@GOFLAGS=-pgo=off pulsar/with go test -timeout 25m $(TESTFLAGS) $(PKG)

# The packages that have goroutines. Real nodes follow, built with the detector too.
CONCURRENT = ./runtime/internal/engine/workers ./runtime/internal/engine/stages ./runtime/internal/engine/store \
	./runtime/internal/live/... ./runtime/internal/console/... ./runtime/internal/cluster/... ./runtime/cep ./runtime/replay

race:
	@GOFLAGS='-pgo=off -race' pulsar/with sh -ec '\
		go test -short $(CONCURRENT); \
		go test -short -run AgreesWith ./runtime/internal/testing/differential; \
		go test -run "TestZones|TestDeployUnderTraffic|TestTheStatusPage" ./runtime/node/e2e'

# The gate for releases. It builds each one from the project's history.
compat:
	@GOFLAGS=-pgo=off pulsar/with sh -ec '\
		go test -tags compat -count 1 $(TESTFLAGS) ./runtime/internal/testing/compat; \
		go test -tags compat -count 1 $(TESTFLAGS) -run TestUpgrade ./runtime/node/e2e'

# The linter caches findings with their paths and reads //nolint from there, so each checkout has its own cache.
lint:
	GOFLAGS=-pgo=off GOLANGCI_LINT_CACHE="$(CURDIR)/bin/lint-cache" $(GOLANGCI_LINT) run --allow-serial-runners $(PKG)

# Runs a broker on pulsar://localhost:6650 until Ctrl-C. Its data stays in .pulsar.
pulsar:
	pulsar/start .pulsar

# Runs a broker on kafka://localhost:9092 until Ctrl-C. Its data stays in .kafka.
kafka:
	kafka/start .kafka

# Runs three nodes and a broker on loopback, with made-up traffic, until Ctrl-C.
demo:
	@pulsar/with deploy/demo

# Runs all sets of benchmarks, one after the other even with -j.
bench:
	$(MAKE) bench-files
	$(MAKE) bench-server
	$(MAKE) bench-cluster

# Compares cep with Esper, Flink, Drools and DuckDB, and then with itself. BENCHFLAGS go to bench/run.
bench-files:
	go build -o bin/cep ./cmd/cep
	bench/run --cep bin/cep $(BENCHFLAGS)
	bench/growth --cep bin/cep
	bench/scaling --cep bin/cep
	bench/constructs --cep bin/cep
	bench/matching --cep bin/cep
	bench/reading --cep bin/cep
	bench/workbench --cep bin/cep
	go test -run '^$$' -bench . -benchtime 1x ./runtime/internal/engine

# Measures cep serve. Give it a Kafka whose optimising compiler is on: `make kafka`, and CEP_TEST_KAFKA=localhost:9092.
bench-server:
	go build -o bin/cep ./cmd/cep
	bench/serving --cep bin/cep
	go test -run '^$$' -bench 'Decision|Kafka' -benchtime 1x -timeout 0 ./runtime/node/e2e

# Measures nodes on a broker with its optimising compiler on. BENCH=Pause picks some, and TESTFLAGS=-short shrinks them.
bench-cluster:
	@PULSAR_JAVA_FLAGS= pulsar/with go test -run '^$$' -bench '$(BENCH)' -skip 'Decision|Kafka' -benchtime 1x -timeout 0 $(TESTFLAGS) ./runtime/node/e2e

# Builds the release archives into dist/. TARGETS=linux/amd64 builds only that one.
dist:
	deploy/dist $(TARGETS)
