#!/usr/bin/env bash
# Has a throwaway API server on loopback accept the manifests, checks the snapshot's
# role, and runs snapshot.sh in that role against a local stack. No pod runs.
# Needs etcd, kube-apiserver, kubectl, openssl and assetctl on PATH, and three
# free ports from FIRST_PORT on.
set -euo pipefail
cd "$(dirname "$0")"
port=${FIRST_PORT:-17440}
etcd_url=http://127.0.0.1:$((port + 1)) peer_url=http://127.0.0.1:$((port + 2))
work=$(mktemp -d)
chmod 711 "$work" # Under root, PostgreSQL runs in another account.
pids=()
unset "${!ASSETCTL_@}"
export KUBECONFIG=$work/kubeconfig KUBECACHEDIR=$work/cache ASSETCTL_DIR=$work/stack

fail() { echo "FAIL: $*" >&2; exit 1; }
eventually() {
	local deadline=$((SECONDS + 120))
	until "$@" >/dev/null 2>&1; do
		((SECONDS < deadline)) || { "$@" || fail "timed out: $*"; }
		sleep 1
	done
}
background() {
	"$@" >"$work/$1.log" 2>&1 &
	pids=($! ${pids[@]+"${pids[@]}"})
}
finish() {
	(($? == 0)) || tail -n 5 "$work"/*.log >&2 || true
	for pid in ${pids[@]+"${pids[@]}"}; do kill "$pid" && wait "$pid" || true; done
	rm -rf "$work"
}
trap finish EXIT

start_servers() {
	local admin
	admin=$(openssl rand -hex 16)
	(umask 077 && echo "$admin,admin,admin,system:masters" >"$work/tokens.csv")
	openssl genrsa -out "$work/accounts.key" 2048 2>/dev/null
	background etcd --data-dir "$work/etcd" --listen-client-urls "$etcd_url" --advertise-client-urls "$etcd_url" \
		--listen-peer-urls "$peer_url" --initial-advertise-peer-urls "$peer_url" --initial-cluster "default=$peer_url"
	background kube-apiserver --etcd-servers "$etcd_url" --cert-dir "$work/certs" --secure-port "$port" \
		--bind-address 127.0.0.1 --advertise-address 127.0.0.1 --endpoint-reconciler-type none \
		--authorization-mode RBAC --token-auth-file "$work/tokens.csv" --service-cluster-ip-range 10.0.0.0/24 \
		--service-account-issuer "https://127.0.0.1:$port" \
		--service-account-key-file "$work/accounts.key" --service-account-signing-key-file "$work/accounts.key"
	background assetctl up --empty --no-projector --random-ports
	kubectl config set-cluster local --server "https://127.0.0.1:$port" --certificate-authority "$work/certs/apiserver.crt"
	kubectl config set-credentials local --token "$admin"
	kubectl config set-context local --cluster local --user local
	kubectl config use-context local
	eventually kubectl get --raw /readyz
	eventually assetctl env
}

# Pod Security only warns about a workload, so a warning must count as a failure.
apply() { kubectl apply --server-side --validate=strict --warnings-as-errors "$@"; }

check_manifests() {
	local namespace said
	apply --kustomize registry
	apply --kustomize snapshot
	for namespace in asset-registry asset-snapshot; do
		said=$(kubectl -n $namespace create deployment unconfined --image none --dry-run=server 2>&1)
		[[ $said == *'violate PodSecurity "restricted'* ]] || fail "$namespace does not apply the restricted level: $said"
	done
}

can() {
	local want=$1 got
	shift
	got=$(kubectl auth can-i "$@" --all-namespaces --as system:serviceaccount:asset-snapshot:snapshot) || true
	echo "can-i $*: $got"
	[ "$got" = "$want" ] || fail "can-i $*: want $want"
}

check_role() {
	can yes list pods
	for verb in create patch delete; do can no $verb pods; done
	for verb in get list; do can no $verb secrets; done
	can no get pods --subresource log
	can no create pods --subresource exec
}

# Runs snapshot.sh with the credentials of a service account in asset-snapshot.
snapshot_as() (
	token=$(kubectl -n asset-snapshot create token "$1")
	cp "$KUBECONFIG" "$work/kubeconfig-$1"
	export KUBECONFIG=$work/kubeconfig-$1
	kubectl config set-credentials local --token "$token" >/dev/null
	ASSETCTL_TENANT=demo SNAPSHOT_KEY_FILE=$ASSETCTL_DIR/user.key SNAPSHOT_ISSUER=assetctl-local SNAPSHOT_SCOPE=test ./snapshot.sh
)

check_snapshot() {
	local before
	kubectl -n asset-snapshot create serviceaccount no-rights
	kubectl -n default create serviceaccount default
	kubectl -n default run ledger --image ledger:1
	snapshot_as snapshot
	assetctl get container:test/default/ledger/ledger >/dev/null
	before=$(assetctl history --json)
	if snapshot_as no-rights; then fail 'snapshot.sh passed without the right to list pods'; fi
	[ "$(assetctl history --json)" = "$before" ] || fail 'a failed kubectl changed the registry'
}

start_servers >/dev/null
kubectl version
check_manifests
check_role
check_snapshot
echo 'PASS: the manifests are accepted, the role only lists pods, and a failed kubectl sends nothing.'
