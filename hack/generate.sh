#!/usr/bin/env bash
# Writes one module's generated files: deep copies and, for an operator, its chart's CRDs, RBAC rules
# and values schema. A module's own generate.sh, if there is one, runs first.
set -euo pipefail
# shellcheck source=hack/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

module=$1
chart=$QUINTET_ROOT/charts/$module
"$QUINTET_ROOT/hack/tool.sh" controller-gen
say "Generating $module"
cd "$QUINTET_ROOT/$module"
if [[ -x generate.sh ]]; then ./generate.sh; fi

if [[ $module == shared ]]; then
  controller-gen object paths=./conditions paths=./jobapi
  exit
fi

rm -rf "$chart/generated"
controller-gen object crd:generateEmbeddedObjectMeta=true,allowDangerousTypes=true paths=./api/... \
  output:crd:dir="$chart/generated/crds"
controller-gen rbac:roleName="$module" paths=./controllers/... output:rbac:dir="$chart/generated"
go -C "$QUINTET_ROOT" run ./hack/chartgen "$chart"
