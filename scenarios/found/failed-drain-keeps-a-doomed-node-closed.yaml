version: 1
name: failed-drain-keeps-a-doomed-node-closed
description: Cancelled maintenance does not uncordon a node whose spot notice stands, even while its drain keeps failing.
labels: [extended, eviction]
handler:
  mode: imds
  values: {deleteLocalData: false}
nodeGroups:
  - {name: spot}
workloads:
  - {name: web, emptyDir: true}
steps:
  - scheduledMaintenance: {node: spot-0}
  - spotInterruption: {node: spot-0, alone: true}
  - await: {cordoned: {node: spot-0, within: 6s}}
  # Without this, the cancellation and the spot notice race at each poll.
  - fault: {call: "imds:spot", effect: delay, delay: 500ms}
  - endMaintenance: {node: spot-0, state: canceled}
  - wait: 6s
expect:
  - never: {event: uncordoned}
knownDefects:
  - id: failed-drain-keeps-a-doomed-node-closed
    check: never
    observed: uncordoned happened
timeout: 2s
