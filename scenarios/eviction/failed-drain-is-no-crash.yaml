version: 1
name: failed-drain-is-no-crash
description: In IMDS mode, a drain that a budget blocks past the node's grace period fails, and the handler stays up.
labels: [regressions, budgets]
report: https://github.com/aws/aws-node-termination-handler/issues/545
handler:
  mode: imds
  values: {nodeTerminationGracePeriod: 4}
nodeGroups:
  - {name: spot, count: 2}
workloads:
  - {name: pinned, startOn: [spot-0], pdb: {minAvailable: 1}}
steps:
  - scheduledMaintenance: {node: spot-0, code: system-maintenance}
  - await: {happens: {event: log, contains: problem while trying to cordon and drain, within: 20s}}
expect:
  - happens: {event: evictionRefused, workload: pinned}
timeout: 1s
