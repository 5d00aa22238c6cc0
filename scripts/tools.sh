#!/usr/bin/env bash
# Prints the path of a tool that the tests need, and installs it into the cache first if it is not there.
#
#   tools.sh etcd | kube-apiserver | kube-controller-manager | kubectl | helm | krb5kdc | hadoop | kueue
#   tools.sh actionlint | cargo-deny | crane | prometheus | runc | shellcheck
#
# The control plane comes from KUBEBUILDER_ASSETS; else from conda-forge, if micromamba, mamba or conda is
# present; else from Kubernetes' own envtest archive. That lacks kube-controller-manager, which then comes from
# Kubernetes' releases, or from KUBERNETES_RELEASE_URL. APPORTION_CACHE moves the cache.
# KUBERNETES_VERSION and HELM_VERSION choose other versions of those.
# With APPORTION_BUILD_ETCD set, Go builds a current etcd. With conda-forge's old one, the API server cannot answer
# a list from its cache, as it does in real clusters.
# For hadoop it prints a class path: the jars of HADOOP_VERSION, from Maven Central, and the compiled harness.
# Go builds kueue, which takes a quarter of an hour; its CRDs and webhooks are in "manifests" beside it.
set -euo pipefail

cache=${APPORTION_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/apportion}
platform=$(uname -s | tr '[:upper:]' '[:lower:]')-$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')

kubernetes=${KUBERNETES_VERSION:-1.34.3}
envtest="envtest-v1.34.1"
if [ -n "${KUBERNETES_VERSION:-}" ]; then
  envtest=envtest-v${kubernetes%.*}.0
  unset KUBEBUILDER_ASSETS
fi
helm=${HELM_VERSION:-4.2.0}
etcd=v3.6.15
kueue=v0.19.2
hadoop=${HADOOP_VERSION:-3.5.0}
harness=$(dirname "$0")/../tests/yarn/harness

fail() {
  echo "tools.sh: $*" >&2
  exit 1
}

conda_client() {
  command -v micromamba || command -v mamba || command -v conda
}

# once DIR COMMAND...: fills DIR by COMMAND, unless that was done before. Parallel tests wait for each other.
once() {
  local dir=$1
  shift
  [ -e "$dir/.complete" ] && return
  mkdir -p "$cache"
  until ln -s $$ "$dir.lock" 2>/dev/null; do
    kill -0 "$(readlink "$dir.lock")" 2>/dev/null || rm -f "$dir.lock"
    sleep 1
  done
  if [ ! -e "$dir/.complete" ]; then
    echo "Installing into $dir" >&2
    rm -rf "$dir"
    "$@" "$dir" >&2
    touch "$dir/.complete"
  fi
  rm -f "$dir.lock"
}

# from_conda PACKAGE... DIR
from_conda() {
  "$(conda_client)" create --yes --quiet --prefix "${*: -1}" --override-channels --channel conda-forge "${@:1:$#-1}"
}

# download URL CHECKSUM FILE: CHECKSUM is a SHA-256 or SHA-512, or the URL of a file that starts with one.
download() {
  local url=$1 expected=$2 file=$3 actual
  curl --fail --silent --show-error --location --output "$file" "$url" ||
    fail "cannot download $url; install micromamba, or set KUBEBUILDER_ASSETS to a folder with etcd," \
      "kube-apiserver, kube-controller-manager and kubectl"
  case $expected in
    *://*) expected=$(curl --fail --silent --show-error --location "$expected" | cut -d' ' -f1) ;;
  esac
  actual=$(openssl dgst "-sha$((${#expected} * 4))" -r "$file" | cut -d' ' -f1)
  [ "$actual" = "$expected" ] || fail "$url has the checksum $actual, not $expected"
}

# from_program URL DIR: one program, whose checksum is published beside it.
from_program() {
  local program=$2/bin/${1##*/}
  mkdir -p "$2/bin"
  download "$1" "$1.sha256" "$program"
  chmod +x "$program"
}

# from_archive URL CHECKSUM DIR: unpacks the archive's programs into DIR/bin.
from_archive() {
  local dir=$3
  mkdir -p "$dir/bin" "$dir/unpacked"
  download "$1" "$2" "$dir/archive"
  tar -xzf "$dir/archive" -C "$dir/unpacked"
  find "$dir/unpacked" -type f -perm -u+x -exec mv {} "$dir/bin/" \;
  rm -rf "$dir/archive" "$dir/unpacked"
}

# build_kueue DIR: DIR only records that the program beside it is whole.
build_kueue() {
  mkdir -p "$1"
  GOBIN=$1 CGO_ENABLED=0 go install "sigs.k8s.io/kueue/cmd/kueue@$kueue"
  mv "$1/kueue" "$1/.."
}

# build_etcd DIR: "go install" refuses its module, so an empty one depends on it.
build_etcd() (
  mkdir -p "$1/bin"
  cd "$1"
  go mod init etcd
  go get "go.etcd.io/etcd/server/v3@$etcd"
  CGO_ENABLED=0 go build -o bin/etcd go.etcd.io/etcd/server/v3
)

# copy_kueue_manifests DIR
copy_kueue_manifests() {
  local components
  components=$(go mod download -json "sigs.k8s.io/kueue@$kueue" | sed -n 's/.*"Dir": "\(.*\)",/\1/p')/config/components
  mkdir -p "$1/crds"
  install -m 644 "$components"/crd/bases/*.yaml "$1/crds"
  install -m 644 "$components/webhook/manifests.yaml" "$1/webhooks.yaml"
}

# from_maven DIR
from_maven() {
  mvn --batch-mode --quiet --file "$harness/pom.xml" "-Dhadoop.version=$hadoop" "-DoutputDirectory=$1" \
    org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies
}

# from_java JARS DIR
from_java() {
  javac -proc:none -nowarn -classpath "$1/*" -d "$2" "$harness"/*.java
  cp "$harness/log4j.properties" "$2"
}

control_plane_from_conda() {
  once "$cache/kubernetes-$kubernetes" from_conda "kubernetes-server=$kubernetes" "kubernetes-client=$kubernetes" etcd
  bin=$cache/kubernetes-$kubernetes/bin
}

control_plane() {
  if [ -n "${KUBEBUILDER_ASSETS:-}" ]; then
    bin=$KUBEBUILDER_ASSETS
  elif conda_client >/dev/null; then
    control_plane_from_conda
  else
    local url=https://github.com/kubernetes-sigs/controller-tools/releases/download/$envtest/$envtest-$platform.tar.gz
    local checksum=$url.sha512
    [ "$envtest-$platform" = envtest-v1.34.1-linux-amd64 ] && checksum=c8500090806ed5ce4064eeeb2a5666476a5168c1f4ff0eadd54fe59b22c4baa7
    once "$cache/$envtest" from_archive "${ENVTEST_URL:-$url}" "${ENVTEST_CHECKSUM:-$checksum}"
    bin=$cache/$envtest/bin
  fi
}

# KUBEBUILDER_ASSETS is usually an unpacked envtest archive, so it may lack this program.
controller_manager() {
  if [ -n "${KUBEBUILDER_ASSETS:-}" ] && [ -x "$KUBEBUILDER_ASSETS/kube-controller-manager" ]; then
    bin=$KUBEBUILDER_ASSETS
  elif conda_client >/dev/null; then
    control_plane_from_conda
  elif [[ $platform == linux-* || -n ${KUBERNETES_RELEASE_URL:-} ]]; then
    local version=${envtest#envtest-}
    local release=${KUBERNETES_RELEASE_URL:-https://dl.k8s.io/release/$version/bin/${platform/-//}}
    once "$cache/kube-controller-manager-$version" from_program "$release/kube-controller-manager"
    bin=$cache/kube-controller-manager-$version/bin
  else
    fail "Kubernetes releases kube-controller-manager only for Linux; install micromamba, or add one to KUBEBUILDER_ASSETS"
  fi
}

tool=${1:-}
case $tool in
  etcd)
    if [ -n "${APPORTION_BUILD_ETCD:-}" ]; then
      bin=$cache/etcd-$etcd/bin
      [ -x "$bin/etcd" ] || command -v go >/dev/null || fail "install Go, or unset APPORTION_BUILD_ETCD"
      once "$cache/etcd-$etcd" build_etcd
    else
      control_plane
    fi
    ;;
  kube-apiserver | kubectl) control_plane ;;
  kube-controller-manager) controller_manager ;;
  helm)
    if conda_client >/dev/null; then
      once "$cache/helm-$helm" from_conda "kubernetes-helm=$helm"
    else
      url=https://get.helm.sh/helm-v$helm-$platform.tar.gz
      once "$cache/helm-$helm" from_archive "$url" "$url.sha256sum"
    fi
    bin=$cache/helm-$helm/bin
    ;;
  actionlint | cargo-deny | crane | prometheus | runc | shellcheck)
    command -v "$tool" && exit
    conda_client >/dev/null || fail "install $tool, or micromamba so that this script can"
    once "$cache/$tool" from_conda "$tool"
    bin=$cache/$tool/bin
    ;;
  krb5kdc)
    command -v krb5kdc && exit
    conda_client >/dev/null || fail "install MIT Kerberos' KDC, or micromamba so that this script can"
    once "$cache/krb5" from_conda krb5
    bin=$cache/krb5/sbin
    ;;
  kueue)
    bin=$cache/kueue-$kueue
    [ -x "$bin/kueue" ] && [ -e "$bin/manifests/.complete" ] || command -v go >/dev/null || fail "install Go"
    mkdir -p "$bin"
    if [ ! -x "$bin/kueue" ]; then
      rm -f "$bin/build/.complete"
      once "$bin/build" build_kueue
    fi
    once "$bin/manifests" copy_kueue_manifests
    ;;
  hadoop)
    command -v javac >/dev/null || fail "install a JDK, 17 or later"
    jars=$cache/hadoop-$hadoop
    [ -e "$jars/.complete" ] || command -v mvn >/dev/null || fail "install Maven"
    classes=$jars-harness-$(cat "$harness"/* | cksum | cut -d' ' -f1)
    once "$jars" from_maven
    once "$classes" from_java "$jars"
    echo "$classes:$jars/*"
    exit
    ;;
  *) fail "there is no tool \"$tool\"; the top of this script lists them" ;;
esac
[ -x "$bin/$tool" ] || fail "$bin has no $tool; if KUBEBUILDER_ASSETS is set, correct or unset it"
echo "$bin/$tool"
