#!/usr/bin/env bash
# Shows apportion at work on a throwaway control plane, and cleans up. With --stay, it waits for you to play.
#
#   demo.sh BINARY [--stay]
set -euo pipefail
cd "$(dirname "$0")/.."

apportion=$1
kubectl=$(scripts/tools.sh kubectl)
dir=$(mktemp -d)
controller=
export KUBECONFIG=$dir/kubeconfig KUBECACHEDIR=$dir/cache

finish() {
  [ -z "$controller" ] || kill "$controller" 2>/dev/null || true
  # The control plane stops when its input closes.
  exec 3>&-
  wait
  rm -rf "$dir"
}
trap finish EXIT

say() {
  printf '\n== %s\n' "$*"
}

show() {
  printf '\n$ kubectl%s\n' "$(printf ' %s' "$@" | sed "s/ \({.*}\)/ '\1'/")"
  "$kubectl" "$@"
}

# await PATTERN: until a line of `kubectl get aq` matches, and the controller has nothing left to write.
await() {
  local deadline=$((SECONDS + 60))
  until "$kubectl" get aq | grep -E "$1" >/dev/null && grep 'made a pass\|wrote' "$dir/controller.log" | tail -n 1 | grep -q 'writes=0'; do
    [ "$SECONDS" -lt "$deadline" ] || { echo "Gave up waiting for $1" >&2; tail "$dir/controller.log" >&2; exit 1; }
    sleep 0.2
  done
}

say "Starting etcd, kube-apiserver and the controller on loopback"
mkfifo "$dir/commands" "$dir/answers"
scripts/control-plane.sh "$dir" <"$dir/commands" >"$dir/answers" &
exec 3>"$dir/commands"
read -r _ <"$dir/answers"
"$kubectl" apply --server-side -f crds >/dev/null
# `kubectl wait` fails on a CRD that has no conditions yet.
for _ in $(seq 100); do
  "$kubectl" get aq,asc >/dev/null 2>&1 && break
  sleep 0.2
done
"$apportion" run --listen 127.0.0.1:0 --log-level debug 2>"$dir/controller.log" 3>&- &
controller=$!

say "A company's tree: amounts, percentages and weights, a GPU pool, and queues made from templates"
show apply -f examples/company
await 'root.tenants.shop.checkout .* True'
show get aq

say "One weight changes. Research gains, and every tenant loses without being edited"
show patch aq research --type merge -p '{"spec": {"capacity": "5w"}}'
await 'root.research +45%'
show get aq --sort-by .status.path

say "A tenant namespace appears, and gets a queue of its own"
show create namespace billing
show label namespace billing tenant=true
await 'root.tenants.billing .* True'
show get aq --field-selector spec.parent=tenants

say "DRF is not allowed under Fair. Both queues say so, and both keep their capacity"
show patch aq analytics.etl --type merge -p '{"spec": {"schedulingPolicy": "DRF"}}'
await 'analytics.etl .* PolicyNotAllowed'
show get aq analytics analytics.etl
printf '\n'
"$kubectl" get aq analytics.etl -o jsonpath='{.status.conditions[0].message}{"\n"}'

if [ "${2:-}" = --stay ]; then
  say "Your turn. In another terminal:"
  printf '\n  export KUBECONFIG=%q PATH=%q:%q:"$%s"\n' "$KUBECONFIG" "$(dirname "$kubectl")" "$(cd "$(dirname "$apportion")" && pwd)" PATH
  printf '  kubectl edit aq research\n  apportion explain research\n\nPress Enter to clean up.\n'
  read -r _ || true
fi
say "Cleaning up"
