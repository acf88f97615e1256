#!/bin/sh
# Lints, installs or times the Rust or the Java SDK: native.sh TOOLS-FOLDER TASK [ROUNDS].
set -eu
tools=$1 task=$2
shift 2
root=$(cd "$(dirname "$0")/.." && pwd)
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
mkdir -p "$tools"

# Every task builds with the same folder, profile and features, so that each dependency is compiled once.
export CARGO_TARGET_DIR="$tools/target" CARGO_PROFILE_DEV_DEBUG=0 CARGO_INCREMENTAL=0
export PATH="$tools/rust/bin:$PATH"
# Otherwise cargo looks for a jobserver that make does not hand down.
unset MAKEFLAGS
# Maven's runs are too short to repay the optimising compiler.
export MAVEN_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC ${MAVEN_OPTS:-}"

maven() { mvn --batch-mode --quiet -Dmaven.repo.local="$tools/m2" "$@"; }

need_rust() {
	command -v cc >/dev/null || "$root/scripts/packages.sh" gcc libc6-dev
	minor=$(cargo --version 2>/dev/null | cut -d. -f2)
	if [ "${minor:-0}" -ge 85 ] && cargo clippy --version >/dev/null 2>&1 && rustfmt --version >/dev/null 2>&1; then
		return
	elif ! command -v micromamba >/dev/null; then
		echo "The Rust SDK needs Rust 1.85 or later, with clippy and rustfmt. Install it, or install micromamba, which then fetches it." >&2
		exit 1
	fi
	echo "Installing Rust from conda-forge into $tools/rust" >&2
	micromamba create --quiet --yes --prefix "$tools/rust" --channel conda-forge rust=1.95 >&2
	hash -r
}

need_java() {
	{ command -v javac && command -v mvn; } >/dev/null || "$root/scripts/packages.sh" default-jdk-headless maven
}

case $task in
*-rust) need_rust ;;
*-java) need_java ;;
esac
cd "$root/sdk/${task#*-}"

case $task in
lint-rust)
	cargo fmt --check
	rustfmt --check --edition 2024 "$root/e2e/clients/rust/src/lib.rs"
	# `cargo clippy` would check each dependency as well, which a build cannot reuse.
	RUSTC_WORKSPACE_WRAPPER=clippy-driver cargo rustc --quiet --no-default-features --lib -- --deny warnings
	cargo test --quiet --no-default-features --doc
	;;
lint-java)
	maven checkstyle:check
	;;
install-rust)
	cp -R "$root/e2e/clients/rust/." "$outside"
	cargo package --quiet --allow-dirty --no-verify --target-dir "$outside/packed"
	cd "$outside"
	mkdir tabhutch
	tar -xzmf packed/package/tabhutch-*.crate -C tabhutch --strip-components 1
	cp tabhutch/Cargo.lock .
	cargo test --quiet --no-run --lib --message-format json-render-diagnostics >built.json
	mv "$(sed -n 's/.*"executable":"\([^"]*\)".*/\1/p' built.json)" "$tools/rust-tests"
	;;
install-java)
	# Packing from a copy shows that the folder needs nothing around it.
	cp -R . "$outside/sdk"
	rm -rf "$outside/sdk/target"
	maven --file "$outside/sdk" install
	cp -R "$root/e2e/clients/java" "$outside/consumer"
	maven --file "$outside/consumer" compiler:compile jar:jar
	mv "$outside/consumer/target/java-tests.jar" "$tools"
	;;
time-rust)
	cargo run --quiet --release --no-default-features --example timing -- "$@"
	;;
time-java)
	"$root/sdk/native.sh" "$tools" install-java >&2
	# That jar's manifest names the SDK and its dependencies.
	java --class-path "$tools/java-tests.jar" examples/Timing.java "$@"
	;;
*)
	echo "There is no task named $task." >&2
	exit 2
	;;
esac
