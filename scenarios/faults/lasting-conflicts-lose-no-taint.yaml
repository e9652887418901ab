version: 1
name: lasting-conflicts-lose-no-taint
description: A node whose taint meets conflicts for longer than the handler retries is tainted on a later attempt.
labels: [regressions, faults]
report: https://github.com/aws/aws-node-termination-handler/issues/1277
handler:
  mode: queue
  values: {taintNode: true, sqsMsgVisibilityTimeoutSec: 8}
nodeGroups:
  - {name: spot}
steps:
  - fault: {call: "kubernetes:updateNode", effect: conflict, times: 9}
  - spotInterruption: {node: spot-0, alone: true}
expect:
  - cordoned: {node: spot-0, within: 25s}
  - happens: {event: tainted, node: spot-0}
knownDefects:
  - id: lasting-conflicts-lose-no-taint
    check: happens
    observed: never happened
timeout: 25s
