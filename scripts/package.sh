#!/usr/bin/env bash
# Builds a release archive in dist/, for this machine or for the Rust target given.
set -euo pipefail
cd "$(dirname "$0")/.."

target=${1:-$(rustc --print host-tuple)}
cargo build --release --locked --package ugc-server ${1:+--target "$1"}
version=$(cargo pkgid --package ugc-server | sed 's/.*[@#]//')
name=UgcServer-$version-$target
binary=UgcServer
[[ $target == *windows* ]] && binary=UgcServer.exe

rm -rf "dist/$name"
mkdir -p "dist/$name"
cp -R "${CARGO_TARGET_DIR:-target}/${1:+$1/}release/$binary" README.md LICENSE conf docs "dist/$name"

# The binary holds its dependencies, whose licences ask to be passed on with it.
cargo tree --locked --package ugc-server --target "$target" --edges normal --prefix none --format '{p} {l}' |
  grep -v '^ugc-' | sed 's/ (\*)$//; s/ (proc-macro)//' | sort -u |
  while read -r crate crate_version licence; do
    printf '\n==== %s %s: %s ====\n\n' "$crate" "$crate_version" "$licence"
    find "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"$crate-${crate_version#v}" -maxdepth 2 -type f \
      \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec cat {} +
  done >"dist/$name/THIRD-PARTY.txt"

tar -C dist -czf "dist/$name.tar.gz" "$name"
rm -r "dist/$name"
echo "dist/$name.tar.gz"
