# shellcheck shell=bash
# power-on FRESH clears what a machine loses with its power, and if FRESH is true its disk too.
fresh=$1

# Stopping the top slice removes every pod's, except in the cgroup v1 hierarchies that systemd ignores.
systemctl stop kubelet containerd kubelet-kubepods.slice
find /sys/fs/cgroup -ignore_readdir_race -depth -type d -path '*kubepods*' -delete 2>/dev/null || true
awk '$2 ~ "^/(run/(containerd|netns)|var/lib/(containerd|kubelet))/" { print $2 }' /proc/self/mounts |
  tac | xargs -r umount --lazy
rm -rf /run/containerd /run/netns/* /run/cni
# The kernel would remove these only a while after their namespaces.
ip -o link show type veth | awk -F '[ :@]+' '$2 ~ /^veth/ { print "link del " $2 }' | ip -force -batch - 2>/dev/null || true

[[ $fresh == true ]] || exit 0

# clone FROM TO shares the files that containerd never changes, and copies its databases.
clone() {
  cp --archive --link "$1" "$2"
  (cd "$1" && find . -maxdepth 2 -name '*.db' -exec cp --remove-destination {} "$2/{}" ';')
}
pristine=/var/lib/containerd-pristine
[[ -d $pristine ]] || mv /var/lib/containerd "$pristine"
rm -rf /var/lib/{containerd,kubelet,cni} /var/log/{pods,containers}
clone "$pristine" /var/lib/containerd
