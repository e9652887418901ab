# shellcheck shell=bash
# Runs kubeadm on the configuration that kind wrote.

mkdir -p /kind/patches
# flag COMPONENT FLAG adds to a command line, in a form that every kubeadm version reads.
flag() {
  printf '[{"op": "add", "path": "/spec/containers/0/command/-", "value": "%s"}]' "$2" >"/kind/patches/$1$((++patches))+json.json"
}
patches=0
flag etcd --unsafe-no-fsync
# A starved leader would resign and exit.
flag kube-scheduler --leader-elect=false
flag kube-controller-manager --leader-elect=false
# Each host has a pod CIDR of its own.
flag kube-controller-manager --allocate-node-cidrs=false

# The skipped phases pull images, need a Node, add pods, or admit kind's publicly known join token.
kubeadm init --config /kind/kubeadm.conf --skip-token-print \
  --skip-phases preflight,upload-config/kubelet,mark-control-plane,bootstrap-token,kubelet-finalize,addon,show-join-command
