name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    # The tests need root on Debian, with namespaces, cgroups and CRIU. This image also has Rust.
    container:
      image: rust:1-trixie
      options: --privileged --init --cgroupns=host
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Prepare the container
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          scripts/packages.sh python3-venv default-jdk-headless maven iproute2 procps
          # Ubuntu's kernel otherwise denies Chromium's sandbox its user namespace.
          echo 0 > /proc/sys/kernel/apparmor_restrict_unprivileged_userns
      - run: .ci/run
