# shellcheck shell=bash

host_mirror() {
  # shellcheck disable=SC2016 # apt expands the field.
  apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Codename: bookworm' 'Identifier: Packages' | sed -n 1p
}

# bootstrap SUITE DIR OPTION... makes a Debian tree from the mirror that the host uses.
bootstrap() {
  local suite=$1 dir=$2 mirror
  shift 2
  # apt knows a source's label only once it has fetched the index.
  [[ $(host_mirror) ]] || apt-get -qq update
  mirror=$(host_mirror)
  [[ $mirror ]] || { echo "with-kind: the host's apt sources name no Debian 12 mirror" >&2 && return 1; }
  # mmdebstrap ignores the host's apt settings, which may be what makes that mirror usable.
  apt-config dump | sed -En '/^Acquire::(Check-|https?::)/p' >apt.conf
  mmdebstrap --quiet --aptopt="$PWD/apt.conf" "$@" "$suite" "$dir" "deb $mirror $suite main"
  rm -f "$dir/etc/apt/apt.conf.d/99mmdebstrap"
}
