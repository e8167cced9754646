name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

jobs:
  archive:
    strategy:
      fail-fast: false
      matrix:
        include:
          # DLU's image and Raspberry Pi OS are built on Debian 12. A binary from the runners' own
          # Ubuntu could need a newer C library than theirs.
          - { os: ubuntu-24.04, container: "rust:1.95-bookworm" }
          - { os: ubuntu-24.04-arm, container: "rust:1.95-bookworm" }
          - { os: windows-latest, container: "" }
          - { os: macos-latest, container: "" }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
      - name: Install the container's version of Rust
        if: matrix.container == ''
        run: |
          rustup toolchain install 1.95 --profile minimal --no-self-update
          rustup default 1.95
      - run: scripts/package.sh
      - name: Check that the binary needs no newer C library than the docs say
        if: matrix.container != ''
        run: |
          newest=$(objdump -T target/release/UgcServer | grep -o 'GLIBC_[0-9.]*' | sort -V | tail -1)
          test "$(printf '%s\n' "$newest" GLIBC_2.34 | sort -V | tail -1)" = GLIBC_2.34
      - name: Run the demo from the archive
        run: |
          mkdir unpacked
          tar -C unpacked --strip-components 1 -xzf dist/*.tar.gz
          unpacked/UgcServer demo --once
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.os }}
          path: dist/*.tar.gz

  publish:
    if: github.ref_type == 'tag'
    needs: archive
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: |
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" \
            --draft --generate-notes ./*.tar.gz
        env:
          GH_TOKEN: ${{ github.token }}
