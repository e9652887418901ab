# Podman for the session script.
# shellcheck shell=bash disable=SC2154

start_engine() {
  export CONTAINERS_CONF=/run/containers.conf CONTAINERS_STORAGE_CONF=/run/storage.conf
  cat >"$CONTAINERS_CONF" <<CONF
[containers]
# Podman's defaults exceed the hard limits, which only CAP_SYS_RESOURCE may raise.
default_ulimits = ["nofile=$(ulimit -Hn):$(ulimit -Hn)", "nproc=$(hard_nproc):$(hard_nproc)"]

[engine]
# crun, the default, does not support a host that mounts both cgroup versions.
runtime = "runc"
# The session has no systemd or journal, and the default locks would outlive it in /dev/shm.
cgroup_manager = "cgroupfs"
events_logger = "file"
lock_type = "file"

[network]
network_backend = "netavark"
network_config_dir = "/run/networks"
CONF
  cat >"$CONTAINERS_STORAGE_CONF" <<CONF
[storage]
driver = "overlay"
graphroot = "$cache/data-podman"
runroot = "/run/containers/storage"
CONF
}

hard_nproc() { ulimit -Hu | sed s/unlimited/-1/; }

remove_container() { podman rm --force --time 0 --volumes "$1"; }

stop_engine() { rmdir /sys/fs/cgroup/{,*/}libpod_parent{/conmon,}; } 2>/dev/null
