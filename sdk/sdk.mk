# The SDKs' generator, and the Python, TypeScript and Go SDKs. e2e/sdks_test.go packs, installs and tests the first two.
.PHONY: sdk-clients lint-sdk generate-sdk test-go-client bench-sdks

clients: sdk-clients
lint: lint-sdk
generate: generate-sdk
test: test-go-client

sdk-clients: $(TOOLS)/python/sdk-installed

$(TOOLS)/python/sdk-installed: sdk/requirements.txt $(TOOLS)/python/installed
	$(TOOLS)/python/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@

lint-sdk: clients
	go run ./sdk/generate -check
	ruff check sdk/python bench/sdks
	cd sdk/python && mypy --cache-dir $(TOOLS)/mypy
	npx eslint sdk/typescript/src sdk/typescript/test
	npx tsc -p sdk/typescript

# The document comes first, as the SDKs derive from it.
generate-sdk:
	go test ./internal/server -update
	go run ./sdk/generate

test-go-client:
	go test -race ./client

bench-sdks: build clients browsers
	node bench/sdks.ts $(ARGS)
