#!/bin/sh
# Runs assetctl against the stack, with a token from the stack's own key.
set -eu

token() { assetctl token --key /secrets/user.key --issuer compose --tenant "$ASSETCTL_TENANT" "$@"; }

case ${1:---help} in
-h | --help) exec assetctl --help ;;
token) shift && token "$@" ;;
*)
	ASSETCTL_TOKEN=$(token --ttl 1h)
	export ASSETCTL_TOKEN
	exec assetctl "$@" --addr graph-service:7400 --plaintext
	;;
esac
