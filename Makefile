# Each target installs what it needs. Tools go in .tools, and browsers come from the system's packages.
TOOLS := $(CURDIR)/.tools
export PATH := $(TOOLS)/node/bin:$(TOOLS)/python/bin:$(TOOLS)/bin:$(PATH):$(TOOLS)/cluster/bin

GOLANGCI_LINT := v2.15.0
E2E_TIMEOUT ?= 25m

.PHONY: generate build run test test-cluster lint bench bench-actions bench-breadth soak fuzz clients browsers criu

build:
	CGO_ENABLED=0 go build -trimpath -o bin/tabhutch ./cmd/tabhutch

run: build
	@bin/tabhutch install-browser --if-missing >/dev/null
	bin/tabhutch serve $(ARGS)

# Packages take turns, so that browsers do not compete with the other tests for the CPU.
test: clients browsers criu
	go test -race -p 1 ./api/... ./cmd/... ./internal/...
	go test -count 1 -timeout $(E2E_TIMEOUT) ./e2e/...

# Three nodes on real PostgreSQL and S3, and the Helm chart on a real API server.
test-cluster: browsers criu $(TOOLS)/cluster
	@scripts/packages.sh postgresql prometheus
	go test -count 1 -timeout 10m ./cluster/...

$(TOOLS)/cluster:
	micromamba create --quiet --yes --prefix $@ --channel conda-forge seaweedfs=4.18 etcd=3.4 kubernetes-server=1.34 kubernetes-client=1.34 kubernetes-helm=4.2

lint: clients $(TOOLS)/golangci-lint-$(GOLANGCI_LINT)
	go vet ./...
	GOOS=darwin go vet ./cmd/...
	GOOS=windows go vet ./cmd/...
	go mod tidy -diff
	golangci-lint run
	npm run --silent lint
	ruff check e2e

bench: build clients browsers criu
	node bench/main.ts $(ARGS)

bench-actions: build clients browsers
	node bench/actions.ts $(ARGS)

bench-breadth: build clients browsers
	@scripts/packages.sh python3.11-doc
	node bench/actions.ts --only features,cdp,sessions $(ARGS)

SESSIONS ?= 10000
SEED ?= 1
soak: clients browsers criu
	go test ./e2e -count 1 -timeout 0 -v -run '^Test(Overload|Soak)$$' -overload.sessions 200 -soak.sessions $(SESSIONS) -soak.seed $(SEED) $(ARGS)

# Rewrites all that is generated from the code.
generate:
	go test ./internal/config ./internal/server -update

FUZZTIME ?= 30s
fuzz:
	@for package in $$(go list ./internal/...); do for target in $$(go test -list '^Fuzz' $$package | grep '^Fuzz'); do \
		go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) $$package || exit; done; done

browsers:
	@scripts/packages.sh chromium-headless-shell chromium fontconfig fonts-liberation libnss3-tools xvfb ffmpeg git curl python3

criu: $(TOOLS)/criu

$(TOOLS)/criu:
	go run ./cmd/tabhutch install-criu --data-dir $(TOOLS)

clients: node_modules/.package-lock.json $(TOOLS)/python/installed

node_modules/.package-lock.json: package-lock.json | $(TOOLS)/node
	npm ci --no-audit --no-fund

$(TOOLS)/node:
	scripts/node.sh $@

$(TOOLS)/python/installed: e2e/clients/requirements.txt
	python3 -c 'import ensurepip' 2>/dev/null || scripts/packages.sh python3-venv
	python3 -m venv $(TOOLS)/python
	$(TOOLS)/python/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@

$(TOOLS)/golangci-lint-$(GOLANGCI_LINT):
	GOBIN=$(TOOLS)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT)
	touch $@
include sdk/sdk.mk
include sdk/native.mk
include deploy/dist.mk
include examples/examples.mk
