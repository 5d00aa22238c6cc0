#!/usr/bin/env bash
# Runs a throwaway etcd and kube-apiserver on loopback until standard input closes, so that they never outlive
# whoever started them.
#
#   control-plane.sh DIR
#
# It writes DIR/kubeconfig and prints "ready". Each line of input is a command, answered by "ready":
#
#   stop       kills the API server, and the controller manager if it runs
#   start      starts the API server again on the same port
#   collect    starts kube-controller-manager, with only the garbage collector and the namespace controller
#   manage     the same, and also the controllers of ResourceQuotas, Jobs, Deployments and ServiceAccounts' tokens
set -euo pipefail

dir=$1
scripts=$(dirname "$0")
etcd=$("$scripts/tools.sh" etcd)
apiserver=$("$scripts/tools.sh" kube-apiserver)
etcd_pid=
apiserver_pid=
manager_pid=

# These trade memory and durability for a third of the servers' CPU time. The benchmark keeps the usual values.
export GOGC=${GOGC:-300} ETCD_UNSAFE_NO_FSYNC=${ETCD_UNSAFE_NO_FSYNC:-true}

# end PID...: an empty one is skipped.
end() {
  for pid in "$@"; do
    [ -n "$pid" ] || continue
    kill -KILL "$pid" 2>/dev/null || true
    wait "$pid" 2>/dev/null || true
  done
}
trap 'end "$manager_pid" "$apiserver_pid" "$etcd_pid"' EXIT

# The first of three free ports, below the range from which the system picks its own. The first try follows from the
# process ID, so that control planes that start at the same time do not choose the same ports.
free_ports() {
  local port choice=$$
  while port=$((10000 + choice % 7000 * 3)); do
    (: <"/dev/tcp/127.0.0.1/$port" || : <"/dev/tcp/127.0.0.1/$((port + 1))" || : <"/dev/tcp/127.0.0.1/$((port + 2))") 2>/dev/null || break
    choice=$RANDOM
  done
  echo "$port"
}

write_kubeconfig() {
  cat >"$dir/kubeconfig" <<KUBECONFIG
apiVersion: v1
kind: Config
current-context: throwaway
contexts: [{name: throwaway, context: {cluster: throwaway, user: admin, namespace: default}}]
users: [{name: admin, user: {token: $token}}]
clusters:
- name: throwaway
  cluster:
    server: https://127.0.0.1:$port
    certificate-authority-data: $(openssl base64 -A -in "$dir/certs/apiserver.crt")
KUBECONFIG
}

# The API server would make RSA keys, which are slower to make and to connect with.
write_certificate() {
  openssl ecparam -genkey -name prime256v1 -noout -out "$dir/certs/apiserver.key"
  openssl req -x509 -new -sha256 -days 365 -key "$dir/certs/apiserver.key" -out "$dir/certs/apiserver.crt" \
    -subj /CN=throwaway -config /dev/stdin <<CONFIG
[req]
distinguished_name = subject
x509_extensions = server
[subject]
[server]
extendedKeyUsage = serverAuth
subjectAltName = IP:127.0.0.1, DNS:localhost, DNS:kubernetes, DNS:kubernetes.default.svc
CONFIG
}

is_ready() {
  curl --fail --silent --output /dev/null --max-time 5 --noproxy '*' --cacert "$dir/certs/apiserver.crt" \
    --header "Authorization: Bearer $token" "https://127.0.0.1:$port/readyz"
}

start_apiserver() {
  "$apiserver" --etcd-servers "$etcd_url" --bind-address 127.0.0.1 --advertise-address 127.0.0.1 \
    --secure-port "$port" --tls-cert-file "$dir/certs/apiserver.crt" --tls-private-key-file "$dir/certs/apiserver.key" \
    --token-auth-file "$dir/tokens.csv" --authorization-mode RBAC \
    --service-account-issuer https://kubernetes.default.svc --service-account-key-file "$dir/accounts.key" \
    --service-account-signing-key-file "$dir/accounts.key" --service-cluster-ip-range 10.0.0.0/24 \
    --endpoint-reconciler-type none --disable-admission-plugins ServiceAccount \
    </dev/null >>"$dir/kube-apiserver.log" 2>&1 &
  apiserver_pid=$!
  local deadline=$((SECONDS + 180))
  until is_ready; do
    if [ "$SECONDS" -ge "$deadline" ] || ! kill -0 "$apiserver_pid" "$etcd_pid" 2>/dev/null; then
      echo "The control plane did not start:" >&2
      tail -n 10 "$dir/etcd.log" "$dir/kube-apiserver.log" >&2
      exit 1
    fi
    sleep 0.5
  done
  write_kubeconfig
}

# start_manager CONTROLLERS: it listens on no port.
start_manager() {
  local manager
  manager=$("$scripts/tools.sh" kube-controller-manager)
  "$manager" --kubeconfig "$dir/kubeconfig" --controllers "$1" --secure-port 0 \
    --service-account-private-key-file "$dir/accounts.key" \
    --leader-elect=false --kube-api-qps 200 --kube-api-burst 400 \
    </dev/null >>"$dir/kube-controller-manager.log" 2>&1 &
  manager_pid=$!
}

mkdir -p "$dir/certs"
port=$(free_ports)
etcd_url=http://127.0.0.1:$((port + 1))
peer_url=http://127.0.0.1:$((port + 2))
token=t$(openssl rand -hex 16)
echo "$token,admin,admin,system:masters" >"$dir/tokens.csv"
openssl ecparam -genkey -name prime256v1 -noout -out "$dir/accounts.key"
write_certificate

"$etcd" --data-dir "$dir/etcd" --listen-client-urls "$etcd_url" --advertise-client-urls "$etcd_url" \
  --listen-peer-urls "$peer_url" --initial-advertise-peer-urls "$peer_url" --initial-cluster "default=$peer_url" \
  </dev/null >"$dir/etcd.log" 2>&1 &
etcd_pid=$!
start_apiserver
echo ready

while read -r command; do
  case $command in
    stop)
      end "$manager_pid" "$apiserver_pid"
      manager_pid=
      apiserver_pid=
      ;;
    start) start_apiserver ;;
    collect) start_manager garbagecollector,namespace ;;
    manage) start_manager garbagecollector,namespace,resourcequota,job,deployment,replicaset,serviceaccount-token ;;
  esac
  echo ready
done
