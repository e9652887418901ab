# shellcheck shell=bash
# Stops the control plane's kubelet. Its pods outlive it, and from then on nothing restarts one unnoticed.

# On a busy machine the scheduler and the controller manager may give up on the API server and need a restart.
until curl --silent --fail --fail-early --insecure https://127.0.0.1:{10259,10257}/healthz >/dev/null; do sleep 0.5; done
systemctl stop kubelet
