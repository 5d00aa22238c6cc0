#!/usr/bin/env bash
# Builds an OCI image archive without a container engine. The same binary gives the same bytes.
#
#   image.sh BINARY ARCHIVE
set -euo pipefail

binary=$1
archive=$2
version=$("$binary" --version | cut -d' ' -f2)
architecture=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

pack() {
  tar --create --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner --directory "$@"
}

# Stores standard input as a blob of this media type, and prints the inside of its descriptor.
blob() {
  cat >"$work/blob"
  local digest size
  digest=$(sha256sum <"$work/blob" | cut -d' ' -f1)
  size=$(wc -c <"$work/blob")
  mv "$work/blob" "$work/layout/blobs/sha256/$digest"
  echo "\"mediaType\": \"application/vnd.oci.image.$1\", \"digest\": \"sha256:$digest\", \"size\": $size"
}

mkdir -p "$work/layout/blobs/sha256" "$(dirname "$archive")"
"$(dirname "$0")/image-root.sh" "$binary" "$work/root"
pack "$work/root" . >"$work/layer.tar"
layer=$(gzip --no-name <"$work/layer.tar" | blob layer.v1.tar+gzip)
config=$(blob config.v1+json <<JSON
{
  "architecture": "$architecture",
  "os": "linux",
  "config": {"User": "65532:65532", "Entrypoint": ["/apportion"], "Cmd": ["run"]},
  "rootfs": {"type": "layers", "diff_ids": ["sha256:$(sha256sum <"$work/layer.tar" | cut -d' ' -f1)"]}
}
JSON
)
manifest=$(blob manifest.v1+json <<JSON
{"schemaVersion": 2, "mediaType": "application/vnd.oci.image.manifest.v1+json", "config": {$config}, "layers": [{$layer}]}
JSON
)
echo '{"imageLayoutVersion": "1.0.0"}' >"$work/layout/oci-layout"
cat >"$work/layout/index.json" <<JSON
{"schemaVersion": 2, "manifests": [{$manifest, "annotations": {"org.opencontainers.image.ref.name": "$version"}}]}
JSON
pack "$work/layout" blobs index.json oci-layout >"$archive"
echo "$archive"
