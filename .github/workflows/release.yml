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
        # Ubuntu 22.04's glibc is older than that of Debian 12, which DLU's image and
        # Raspberry Pi OS are built on.
        os: [ubuntu-22.04, ubuntu-22.04-arm, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal --no-self-update
      - run: scripts/package.sh
      - name: Run the demo from the archive
        run: |
          mkdir unpacked
          tar -C unpacked --strip-components 1 -xzf dist/*.tar.gz
          unpacked/UgcServer demo --once
      - uses: actions/upload-artifact@v4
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
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: |
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" \
            --draft --generate-notes ./*.tar.gz
        env:
          GH_TOKEN: ${{ github.token }}
