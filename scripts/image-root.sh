#!/usr/bin/env bash
# Lays out the image's files: the binary, the few libraries that it links, and the public CAs. There is no shell.
#
#   image-root.sh BINARY DIR
set -euo pipefail
umask 022

binary=$1
root=$2
[ "$(uname -s)" = Linux ] || { echo "An image needs a Linux binary: build it on Linux, or use the Dockerfile." >&2; exit 1; }

install -D -m 755 "$binary" "$root/apportion"
for library in $(ldd "$binary" | grep -o '/[^ ]*'); do
  install -D -m 755 "$library" "$root$library"
done
for bundle in /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt; do
  [ -f "$bundle" ] && install -D -m 644 "$bundle" "$root/etc/ssl/certs/ca-certificates.crt" && exit
done
echo "This machine has no bundle of CAs; install ca-certificates." >&2
exit 1
