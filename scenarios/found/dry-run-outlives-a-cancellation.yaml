version: 1
name: dry-run-outlives-a-cancellation
description: With dryRun and taintNode, cancelled maintenance does not end the handler.
labels: [extended]
handler:
  mode: imds
  values: {dryRun: true, taintNode: true}
nodeGroups:
  - {name: pool, capacityType: on-demand}
steps:
  - scheduledMaintenance: {node: pool-0}
  - await: {happens: {event: noticeFetched, within: 6s}}
  - endMaintenance: {node: pool-0, state: canceled}
  - wait: 2s
knownDefects:
  - id: dry-run-outlives-a-cancellation
    check: noCrash
    observed: code 2
timeout: 10s
