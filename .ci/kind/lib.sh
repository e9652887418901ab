# Shared by with-kind and its helpers, which set $here to this folder.
# shellcheck shell=bash disable=SC2034,SC2154

repo=$here/../..
cache=$(realpath -m "${XDG_CACHE_HOME:-$HOME/.cache}/drainlab-ci")
engine=${DRAINLAB_CI_ENGINE:-docker}

say() { echo "with-kind: $*" >&2; }
die() { say "$@" && exit 2; }

# relay COMMAND... runs COMMAND, passes signals on to it and its children, and returns its exit code.
relay() {
  local child signal status interrupted=1
  # In a session of its own, COMMAND sees a Ctrl-C once: from here, and not from the terminal too.
  # The rest undoes what bash does to a background job: ignore two signals and detach its input.
  setsid env --default-signal=INT,QUIT -- "$@" <&0 &
  child=$!
  for signal in INT TERM HUP QUIT; do
    # shellcheck disable=SC2064 # The values are those of this call.
    trap "interrupted=1; kill -$signal -- -$child 2>/dev/null || true" "$signal"
  done
  # A trapped signal ends a wait early.
  while ((interrupted)); do
    interrupted=0 status=0
    wait "$child" || status=$?
  done
  trap - INT TERM HUP QUIT
  return "$status"
}
