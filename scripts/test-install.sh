#!/usr/bin/env bash
# Installs the binary in the two ways that users do, and runs it outside the checkout.
set -euo pipefail
cd "$(dirname "$0")/.."

checkout=$PWD
target=${CARGO_TARGET_DIR:-$checkout/target}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# A debug build in the usual folder shares the compiled dependencies, and finds a missing file just as well.
install_and_run() {
  cargo install --locked --debug --force --quiet --root "$work" --target-dir "$target" "$@"
  (cd "$work" && bin/apportion crds | diff - <(cat "$checkout"/crds/*.yaml))
  (cd "$work" && bin/apportion plan -f "$checkout/examples/company" -o html >page.html && grep -q analytics page.html)
  echo "ok: cargo install $1"
}

cargo package --locked --no-verify --allow-dirty --quiet --target-dir "$work/packaged"
mkdir "$work/unpacked"
tar -xzf "$work"/packaged/package/apportion-*.crate --strip-components 1 -C "$work/unpacked"
install_and_run --path "$work/unpacked"
install_and_run --git "file://$checkout" --rev "$(git rev-parse HEAD)"
