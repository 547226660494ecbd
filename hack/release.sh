#!/usr/bin/env bash
# Pushes one operator's images and chart, and builds no other's. TAG is such as mpi-operator/v0.1.0.
set -euo pipefail
# shellcheck source=hack/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
cd "$QUINTET_ROOT"

[[ ${TAG:-} =~ ^([a-z]+-operator)/v(.+)$ && -d charts/${BASH_REMATCH[1]} ]] || die "TAG must name an operator and its version, such as mpi-operator/v0.1.0"
operator=${BASH_REMATCH[1]} version=${BASH_REMATCH[2]}
[[ $(version_of "$operator") == "$version" ]] || die "charts/$operator has the appVersion $(version_of "$operator"), not $version"
[[ -n ${REGISTRY:-} ]] || die "REGISTRY must name where to push, such as registry.example.com/quintet"

read -ra images < <(grep -lx "chart: $operator" images/*/image.yaml | cut -d/ -f2 | xargs)
hack/images.sh build "${images[@]}"

hack/tool.sh helm
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# The released chart names the registry that its images went to.
cp -RL "charts/$operator" "$work"
sed -i.bak "s|^\( *registry: \)registry.quintet.internal$|\1${PULL_REGISTRY:-${REGISTRY#*://}}|" "$work/$operator/values.yaml"
rm "$work/$operator/values.yaml.bak"
helm package "$work/$operator" --destination "$work" >/dev/null
helm push --plain-http="$([[ $REGISTRY == http://* ]] && echo true || echo false)" "$work"/*.tgz "oci://${REGISTRY#*://}/charts"
