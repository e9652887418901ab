# Docker for the session script.
# shellcheck shell=bash disable=SC2154

start_engine() {
  export DOCKER_HOST=unix:///run/docker.sock
  # An empty config keeps the host's daemon.json out. setsid keeps Ctrl-C from the daemon.
  echo '{}' >/run/daemon.json
  setsid dockerd --config-file /run/daemon.json --data-root "$cache/data-docker" --host "$DOCKER_HOST" \
    &>"$cache/dockerd.log" &
  dockerd=$!
  local deadline=$((SECONDS + 120))
  until docker ps &>/dev/null; do
    if ! kill -0 "$dockerd" 2>/dev/null || ((SECONDS > deadline)); then
      tail "$cache/dockerd.log" >&2
      die "dockerd did not start; see $cache/dockerd.log"
    fi
    sleep 0.1
  done
}

remove_container() { docker rm --force --volumes "$1"; }

stop_engine() {
  [[ ${dockerd:-} ]] && kill "$dockerd" && wait "$dockerd"
  rmdir /sys/fs/cgroup/{,*/}docker
} 2>/dev/null
