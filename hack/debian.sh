#!/usr/bin/env bash
# Downloads packages from this machine's apt sources into the cache and prints the paths of their files.
# It needs no root and installs nothing.
#   debian.sh image ARCH PACKAGE...   with everything they depend on
#   debian.sh host PACKAGE...         with only the dependencies that this machine lacks
set -euo pipefail
# shellcheck source=hack/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

need apt-get "Debian packages can be fetched only on Debian, Ubuntu and their relatives."
case ${1:-} in
  image) arch=$2 installed=/dev/null && shift 2 ;;
  host) arch=$(dpkg --print-architecture) installed=/var/lib/dpkg/status && shift ;;
  *) die "usage: debian.sh image ARCH PACKAGE... | host PACKAGE..." ;;
esac
home=$QUINTET_CACHE/apt/$arch

private_apt() {
  apt-get -qq -o "Dir::State=$home" -o "Dir::State::status=$installed" -o "Dir::Cache=$home" \
    -o "APT::Architecture=$arch" -o "APT::Architectures=$arch" -o "APT::Sandbox::User=$(id -un)" \
    -o Acquire::Languages=none -o Acquire::Retries=3 -o Debug::NoLocking=true "$@"
}

fetch() {
  local install=(install --yes --reinstall --no-install-recommends "$@") file
  mkdir -p "$home"/{lists,archives,empty}/partial
  if [[ -z $(find "$home" -maxdepth 1 -name updated -mmin -720) ]]; then
    say "Reading the lists of Debian packages"
    # One unreachable third-party source is no reason to stop; a package that is missing for it is.
    if private_apt update >&2; then touch "$home/updated"; fi
  fi
  private_apt --download-only "${install[@]}" >&2 || die "could not download $* with apt-get"
  # apt names only the files that it has yet to download, so ask with an empty folder.
  private_apt -o Dir::Cache::archives=empty --print-uris "${install[@]}" | while read -r _ file _; do
    echo "$home/archives/$file"
  done | LC_ALL=C sort
}

with_lock "apt-$arch" fetch "$@"
