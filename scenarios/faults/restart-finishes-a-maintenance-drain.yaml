version: 1
name: restart-finishes-a-maintenance-drain
description: A handler that is killed in the middle of a maintenance drain finishes it after its restart.
labels: [core, faults]
handler:
  mode: imds
nodeGroups:
  - {name: pool, count: 2, capacityType: on-demand}
workloads:
  - {name: web, replicas: 2, startOn: [pool-0], startup: 3s, pdb: {maxUnavailable: 1}}
steps:
  - scheduledMaintenance: {node: pool-0, code: system-reboot}
  - await: {happens: {event: evictionRefused}}
  - killHandler: {node: pool-0}
expect:
  - drained: {node: pool-0}
knownDefects:
  - id: restart-finishes-a-maintenance-drain
    check: drained
    observed: still there
timeout: 20s
