# shellcheck shell=bash
# prepare-host POD_CIDR HOST_IP turns a bare container into a host, once its images are loaded.
pod_cidr=$1 host_ip=$2

systemctl stop kubelet containerd
for unit in kubelet containerd; do
  mkdir -p "/etc/systemd/system/$unit.service.d"
  # Only the agent starts them.
  printf '[Service]\nRestart=no\nEnvironment=NO_PROXY=* no_proxy=*\n' >"/etc/systemd/system/$unit.service.d/90-drainlab.conf"
done
systemctl daemon-reload

mkdir -p /etc/cni/net.d
cat >/etc/cni/net.d/10-drainlab.conflist <<CONF
{"cniVersion": "0.3.1", "name": "drainlab", "plugins": [{"type": "ptp", "ipam": {
  "type": "host-local", "dataDir": "/run/cni", "ranges": [[{"subnet": "$pod_cidr"}]], "routes": [{"dst": "0.0.0.0/0"}]}}]}
CONF
iptables -t nat -A POSTROUTING -s "$pod_cidr" ! -d "$pod_cidr" -j MASQUERADE

# The engine's resolver is on this network, and would answer for any name.
for protocol in udp tcp; do
  iptables -t mangle -A PREROUTING -p $protocol --dport 53 -j DROP
  iptables -t mangle -A OUTPUT -p $protocol --dport 53 -j DROP
done

# With no default route, nothing on the node can reach a registry, AWS or a real metadata service.
read -r _ _ gateway _ < <(ip -4 route show default)
[[ $host_ip == "$gateway" ]] || ip route add "$host_ip" via "$gateway"
ip route del default
ip -6 route del default 2>/dev/null || true
