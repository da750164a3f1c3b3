#!/bin/sh
# Sends the cluster's pods to the registry at ASSETCTL_ADDR as one snapshot.
# Arguments go to `assetctl index`.
set -eu
pods=$(mktemp)
trap 'rm -f "$pods"' EXIT

# Not a pipe: a kubectl that fails still prints an empty list, and as a snapshot
# that would retire every container.
kubectl get pods --all-namespaces --output json >"$pods"

ASSETCTL_TOKEN=$(assetctl token --key "$SNAPSHOT_KEY_FILE" --issuer "$SNAPSHOT_ISSUER" --subject "$SNAPSHOT_SCOPE" \
	--tenant "$ASSETCTL_TENANT" --scope graph:write --ttl 10m)
export ASSETCTL_TOKEN
assetctl index "$pods" --scope "$SNAPSHOT_SCOPE" --mode snapshot "$@"
