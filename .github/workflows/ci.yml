name: CI

on:
  push:
  pull_request:

permissions:
  contents: read

# A newer push to a branch makes the run of the older one pointless.
concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  # The real game data cannot be published, so the tests on it skip here. All others run.
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      # Debian packages Chromium, MariaDB and promtool. Ubuntu's Chromium is only a snap.
      image: rust:1.95-bookworm
      # An init process reaps what the servers and the browser leave when a test kills them.
      options: --init
    steps:
      - uses: actions/checkout@v6
      - run: rustup component add clippy rustfmt
      # For the S3 server of the tests, which Debian does not package.
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  # The integration tests need Unix signals and Linux's /proc, so the server is tried by its demo.
  platforms:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      RUSTUP_TOOLCHAIN: "1.95"
      INSTA_UPDATE: "no"
      UGC_TEST_NO_SKIP: except-data
    defaults:
      run:
        shell: bash
    steps:
      - name: Keep the files' line endings as they are committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - name: Build the server and run its demo
        run: cargo run --locked -- demo --once
      - name: Test the core, whose pinned hashes show that this platform gives the same bytes
        run: cargo test --locked -p ugc-core
