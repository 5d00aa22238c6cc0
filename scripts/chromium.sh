#!/usr/bin/env bash
# Prints the path of Chromium, and on the next line that of its ChromeDriver, for the tests of the page.
#
# They come from CHROMIUM and CHROMEDRIVER; else from PATH; else, as root, from apt.
set -euo pipefail

find_both() {
  browser=${CHROMIUM:-$(command -v chromium || command -v chromium-browser || command -v google-chrome || true)}
  driver=${CHROMEDRIVER:-$(command -v chromedriver || true)}
  [ -x "$browser" ] && [ -x "$driver" ]
}

if ! find_both && [ -z "${CHROMIUM:-}${CHROMEDRIVER:-}" ] && [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
  echo "Installing chromium and chromium-driver" >&2
  apt-get update --quiet >&2
  DEBIAN_FRONTEND=noninteractive apt-get install --yes --quiet --no-install-recommends \
    chromium chromium-driver fonts-dejavu-core >&2
fi

if ! find_both; then
  echo "chromium.sh: install Chromium and ChromeDriver (on Debian: apt-get install chromium chromium-driver)," \
    "or set CHROMIUM and CHROMEDRIVER to their paths" >&2
  exit 1
fi
printf '%s\n' "$browser" "$driver"
