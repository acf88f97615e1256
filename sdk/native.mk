# The Rust and Java SDKs.
.PHONY: lint-native native-clients lint-rust lint-java install-rust install-java time-rust time-java

lint: lint-native
test: native-clients

# Rust compiles while Maven waits for its downloads.
lint-native:
	@$(MAKE) --no-print-directory -j2 lint-rust lint-java

native-clients:
	@$(MAKE) --no-print-directory -j2 install-rust install-java

lint-rust lint-java install-rust install-java:
	sdk/native.sh $(TOOLS)/native $@

# These time the server of TABHUTCH_URL and TABHUTCH_TOKEN. ARGS is the number of rounds.
time-rust time-java:
	@sdk/native.sh $(TOOLS)/native $@ $(ARGS)
