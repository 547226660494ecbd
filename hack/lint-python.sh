#!/usr/bin/env bash
# Runs ruff on all Python files, and mypy on those that aren't tests.
set -euo pipefail
# shellcheck source=hack/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
cd "$QUINTET_ROOT"

hack/tool.sh python-linters
say "Linting Python"
ruff check --quiet .
ruff format --check --quiet .
# Each folder is a program of its own, so two may have files of one name.
git ls-files -co --exclude-standard '*.py' | { grep -vE '(^|/)(test_[^/]*|conftest\.py|tests/.*)$' || true; } |
  xargs -r -n1 dirname | sort -u | while read -r folder; do
  mypy --no-error-summary --exclude '(^|/)(test_[^/]*|conftest\.py|tests/.*)$' "$folder"
done
