# e2e/examples_test.go runs the examples.
.PHONY: example-clients lint-examples

test: example-clients
lint: lint-examples

example-clients: clients examples/node_modules/.package-lock.json sdk/typescript/dist/index.js $(TOOLS)/examples/installed

examples/node_modules/.package-lock.json: examples/package-lock.json | $(TOOLS)/node
	cd examples && npm ci --no-audit --no-fund --ignore-scripts

sdk/typescript/dist/index.js: $(wildcard sdk/typescript/src/*.ts sdk/typescript/src/*/*.ts) node_modules/.package-lock.json
	npx tsc -p sdk/typescript/tsconfig.build.json

$(TOOLS)/examples/installed: e2e/clients/examples.txt | $(TOOLS)/python/installed
	rm -rf $(@D)
	$(TOOLS)/python/bin/pip install --quiet --disable-pip-version-check --no-deps --no-compile --target $(@D) -r $<
	touch $@

lint-examples: example-clients
	ruff check examples
	MYPYPATH=sdk/python/src mypy --strict --ignore-missing-imports --cache-dir $(TOOLS)/mypy examples/*.py
	npx eslint examples
	npx tsc -p examples
