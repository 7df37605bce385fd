PKG ?= ./...
GOLANGCI_LINT ?= golangci-lint

.PHONY: test lint pulsar demo bench dist

# Runs the tests, on the broker in CEP_TEST_PULSAR or else on one of their own.
test:
	@pulsar/with go test $(TESTFLAGS) $(PKG)

lint:
	$(GOLANGCI_LINT) run --allow-serial-runners $(PKG)

# Runs a broker on pulsar://localhost:6650 until Ctrl-C. Its data stays in .pulsar.
pulsar:
	pulsar/start .pulsar

# Runs three nodes and a broker on loopback, with made-up traffic, until Ctrl-C.
demo:
	@pulsar/with deploy/demo

# Compares cep with Esper, Flink and Drools. BENCHFLAGS=--help lists the options.
bench:
	go build -o bin/cep ./cmd/cep
	bench/run --cep bin/cep $(BENCHFLAGS)

# Builds the release archives into dist/. TARGETS=linux/amd64 builds only that one.
dist:
	deploy/dist $(TARGETS)
