#!/usr/bin/env bash
# Fills dist/ with the packaged charts, an OCI archive of each released image (or of those named), and checksums.
set -euo pipefail
# shellcheck source=hack/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
cd "$QUINTET_ROOT"

hack/tool.sh helm
rm -rf dist
for chart in charts/*/; do
  grep -q '^type: library' "$chart/Chart.yaml" && continue
  say "Packaging $chart"
  helm package "$chart" --destination dist/charts >/dev/null 2> >(grep -v 'found symbolic link' >&2)
done
REGISTRY='' hack/images.sh build -archive dist/images "$@" >dist/image-digests.txt

checksum=(sha256sum)
command -v sha256sum >/dev/null || checksum=(shasum -a 256)
(cd dist && "${checksum[@]}" charts/* images/* image-digests.txt >SHA256SUMS)
say "Wrote dist/"
