#!/usr/bin/env bash
# Installs the binary from its package, and runs it outside the checkout. Git has every file of that package, so
# installing from Git builds the same.
set -euo pipefail
cd "$(dirname "$0")/.."

checkout=$PWD
mkdir -p "${CARGO_TARGET_DIR:-target}"
target=$(cd "${CARGO_TARGET_DIR:-target}" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
  echo "test-install.sh: $*" >&2
  exit 1
}

package() {
  cargo package --locked --no-verify --allow-dirty --quiet --target-dir "$work/packaged" "$@"
}

# Cargo makes these two files itself.
package --list | grep -vxF -e Cargo.toml.orig -e .cargo_vcs_info.json | sort >"$work/packaged-files"
git ls-files | sort >"$work/tracked-files"
untracked=$(comm -23 "$work/packaged-files" "$work/tracked-files")
[ -z "$untracked" ] || fail "the package has files that Git lacks: $untracked"
[ "$(git ls-files '*Cargo.toml')" = Cargo.toml ] || fail "cargo install --git would find more than one package"

# The path stays the same, for incremental compilation. The files get today's date, or Cargo would not compile them.
unpacked=$target/tmp/package
rm -rf "$unpacked"
mkdir -p "$unpacked"
package
tar -xmzf "$work"/packaged/package/apportion-*.crate --strip-components 1 -C "$unpacked"

# A debug build finds a missing file just as well. It keeps the compiled dependencies in the target folder, and leaves
# alone the binary there, which other tests may be running.
CARGO_BUILD_BUILD_DIR=$target cargo install --locked --debug --quiet --path "$unpacked" --root "$work" \
  --target-dir "$work/target"

cd "$work"
bin/apportion crds | diff - <(cat "$checkout"/crds/*.yaml)
bin/apportion plan -f "$checkout/examples/company" -o html >page.html
grep -q analytics page.html
echo "ok: cargo install"
