# shellcheck shell=bash
# Fails once a process of the control plane has ended.

# The kernel keeps 15 characters of a name.
for name in etcd kube-apiserver kube-controller kube-scheduler; do
  {
    tail --follow /dev/null --pid "$(pgrep --oldest --exact "$name")" &>/dev/null || true
    echo "$name ended" >&2
  } &
done
wait -n
jobs -p | xargs -r kill
exit 1
