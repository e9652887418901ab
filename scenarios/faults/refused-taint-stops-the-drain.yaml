version: 1
name: refused-taint-stops-the-drain
description: When the taint is refused, the handler leaves the message in the queue instead of carrying on without it.
labels: [regressions, faults]
report: https://github.com/aws/aws-node-termination-handler/issues/1284
handler:
  mode: queue
  values: {taintNode: true}
nodeGroups:
  - {name: spot}
steps:
  - fault: {call: "kubernetes:updateNode", effect: denied}
  - rebalanceRecommendation: {node: spot-0}
  - await: {happens: {event: fault, within: 6s}}
expect:
  - never: {event: messageDeleted}
knownDefects:
  - id: refused-taint-stops-the-drain
    check: never
    observed: messageDeleted happened 1 time
timeout: 5s
