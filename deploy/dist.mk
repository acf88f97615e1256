NFPM := v2.43.4
ACTIONLINT := v1.7.12

# v1.2.3 gives 1.2.3, and a later commit 1.2.3+4.gabcdef0, which deb and rpm both sort after it.
VERSION ?= $(or $(shell git describe --tags --match 'v[0-9]*' 2>/dev/null | sed -E 's/^v//; s/-([0-9]+)-(g[0-9a-f]+)$$/+\1.\2/'),0.0.0-dev)
ARCHES ?= amd64 arm64

.PHONY: dist lint-dist

dist: export SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct 2>/dev/null || date +%s)
dist: $(TOOLS)/nfpm-$(NFPM)
	deploy/dist.sh $(VERSION) $(ARCHES)

lint: lint-dist
lint-dist: $(TOOLS)/actionlint-$(ACTIONLINT)
	@scripts/packages.sh shellcheck
	actionlint .github/workflows/*.yml
	shellcheck deploy/*.sh deploy/package/*.sh scripts/*.sh

$(TOOLS)/nfpm-$(NFPM):
	GOBIN=$(TOOLS)/bin go install github.com/goreleaser/nfpm/v2/cmd/nfpm@$(NFPM)
	touch $@

$(TOOLS)/actionlint-$(ACTIONLINT):
	GOBIN=$(TOOLS)/bin go install github.com/rhysd/actionlint/cmd/actionlint@$(ACTIONLINT)
	touch $@
