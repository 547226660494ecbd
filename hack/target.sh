# shellcheck shell=bash
# Points KUBECONFIG at the cluster that demos and end-to-end tests use, and sets PULL_REGISTRY to the name
# by which its nodes know our images' registry. Source it after lib.sh.
# That is the local cluster, started if need be, unless KUBE_CONTEXT and REGISTRY name the user's own.
# The user's current context is never used unasked.

use_local_cluster() {
  [[ -z ${REGISTRY:-} ]] || die "REGISTRY is set but KUBE_CONTEXT is not. Set both for a cluster of your own, or neither for the local one."
  "$QUINTET_ROOT/hack/cluster.sh" up
  export KUBECONFIG=$QUINTET_CACHE/cluster/kubeconfig PULL_REGISTRY=registry.quintet.internal
}

use_named_cluster() {
  local choice
  [[ -n ${REGISTRY:-} ]] || die "KUBE_CONTEXT is set but REGISTRY is not. Name a registry that you can push to and the cluster can pull from."
  kubectl config get-contexts "$KUBE_CONTEXT" >/dev/null 2>&1 ||
    die "your kubeconfig has no context '$KUBE_CONTEXT'. It has: $(kubectl config get-contexts -o name | xargs)"
  # The first file of the list sets the current context, so the user's own files stay as they are.
  choice=$QUINTET_CACHE/contexts/$(cksum <<<"$KUBE_CONTEXT" | cut -d' ' -f1)
  mkdir -p "${choice%/*}"
  kubectl config --kubeconfig "$choice" set current-context "$KUBE_CONTEXT" >/dev/null
  export KUBECONFIG=$choice:${KUBECONFIG:-$HOME/.kube/config}
  kubectl get --raw /version --request-timeout 30s >/dev/null || die "the cluster of context '$KUBE_CONTEXT' does not answer"
  PULL_REGISTRY=${PULL_REGISTRY:-$REGISTRY}
  PULL_REGISTRY=${PULL_REGISTRY#*://}
  export PULL_REGISTRY=${PULL_REGISTRY%/}
}

# node_architectures prints those of the cluster's nodes, the most common first.
node_architectures() {
  kubectl get nodes -o jsonpath='{range .items[*]}{.status.nodeInfo.architecture}{"\n"}{end}' |
    sort | uniq -c | sort -rn | awk '{print $2}' | paste -sd, -
}

"$QUINTET_ROOT/hack/tool.sh" kubectl helm
if [[ -n ${KUBE_CONTEXT:-} ]]; then use_named_cluster; else use_local_cluster; fi
