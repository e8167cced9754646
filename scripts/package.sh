#!/usr/bin/env bash
# Builds a release archive in dist/ and prints its path.
#
# Usage: scripts/package.sh [<Rust target>]
# Without a target, the archive is for this machine.
set -euo pipefail
cd "$(dirname "$0")/.."

main() {
  local target
  local build_folder=${CARGO_TARGET_DIR:-target}
  if [[ -n ${1:-} ]]; then
    target=$1
    build_folder=$build_folder/$target
    cargo build --release --locked --package ugc-server --target "$target"
  else
    target=$(rustc --print host-tuple)
    cargo build --release --locked --package ugc-server
  fi

  local binary=$build_folder/release/UgcServer
  if [[ $target == *windows* ]]; then
    binary=$binary.exe
  fi

  local version
  version=$(cargo pkgid --package ugc-server | sed 's/.*[@#]//')
  local name=UgcServer-$version-$target

  rm -rf "dist/$name"
  mkdir -p "dist/$name"
  cp -R "$binary" README.md LICENSE conf docs "dist/$name"
  print_third_party_licences "$target" >"dist/$name/THIRD-PARTY.txt"
  tar -C dist -czf "dist/$name.tar.gz" "$name"
  rm -r "dist/$name"
  echo "dist/$name.tar.gz"
}

# The binary holds its dependencies, whose licences ask to be passed on with it.
print_third_party_licences() {
  local target=$1
  local crate version licence
  list_dependencies "$target" | while read -r crate version licence; do
    printf '\n==== %s %s: %s ====\n\n' "$crate" "$version" "$licence"
    print_licence_files "$crate-${version#v}"
  done
}

# Prints a line such as "glam v0.34.0 MIT OR Apache-2.0" for each crate that is not ours.
list_dependencies() {
  local target=$1
  cargo tree --locked --package ugc-server --target "$target" --edges normal \
    --prefix none --format '{p} {l}' |
    grep -v '^ugc-' |
    sed -e 's/ (\*)$//' -e 's/ (proc-macro)//' |
    sort -u
}

print_licence_files() {
  local crate_folder=$1
  local registries=${CARGO_HOME:-$HOME/.cargo}/registry/src
  find "$registries"/*/"$crate_folder" -maxdepth 2 -type f \
    \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) \
    -exec cat {} +
}

main "$@"
