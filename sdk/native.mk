# The Rust and Java SDKs.
.PHONY: generate-native lint-native native-clients lint-rust lint-java install-rust install-java time-rust time-java

generate: generate-native
lint: lint-native
test: native-clients

# The document comes first, because the types are made from it.
generate-native:
	go test ./internal/server -update
	go run ./sdk/nativegen

# Rust compiles while Maven waits for its downloads.
lint-native:
	go run ./sdk/nativegen -check
	@$(MAKE) --no-print-directory -j2 lint-rust lint-java

native-clients:
	@$(MAKE) --no-print-directory -j2 install-rust install-java

lint-rust lint-java install-rust install-java:
	sdk/native.sh $(TOOLS)/native $@

# These time the server of TABHUTCH_URL and TABHUTCH_TOKEN. ARGS is the number of rounds.
time-rust time-java:
	@sdk/native.sh $(TOOLS)/native $@ $(ARGS)
