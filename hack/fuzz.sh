#!/usr/bin/env bash
# Runs every fuzz target for the given time each. Go saves a failing input under the package's testdata/fuzz,
# where `make test` runs it from then on.
set -euo pipefail
# shellcheck source=hack/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
cd "$QUINTET_ROOT"

failed=()
while read -r file target; do
  say "$target in ${file%/*}"
  go test "./${file%/*}" -run '^$' -fuzz "^$target\$" -fuzztime "$1" -fuzzminimizetime 5x </dev/null || failed+=("$target")
done < <(git grep -oE '^func Fuzz\w+' -- '*_test.go' | sed 's/:func / /')
((${#failed[@]} == 0)) || die "fuzz targets failed: ${failed[*]}"
