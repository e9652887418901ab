version: 1
name: custom-managed-tag
description: With its own managedTag, the handler ignores every kind of notice for instances that have only the default tag.
labels: [core, targeting]
handler:
  mode: queue
  values: {managedTag: team/payments}
nodeGroups:
  - {name: ours, managedTag: false, tags: {team/payments: "yes"}, joinDelay: 0s, healthCheckDelay: 0s}
  - {name: theirs, terminateHook: {timeout: 6s}, joinDelay: 0s, healthCheckDelay: 0s}
steps:
  - spotInterruption: {node: ours-0, deadline: 7s, alone: true}
  - rebalanceRecommendation: {node: theirs-0}
  - scheduledMaintenance: {node: theirs-0}
  - scaleIn: {node: theirs-0}
  - stateChange: {node: theirs-0, state: stopping, takes: 6s}
expect:
  - cordoned: {node: ours-0, within: 6s}
  - untouched: {node: theirs-0}
  - never: {event: hookCompleted}
timeout: 20s
