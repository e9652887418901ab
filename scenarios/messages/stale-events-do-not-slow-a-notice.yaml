version: 1
name: stale-events-do-not-slow-a-notice
description: Ten notices that keep failing, for nodes that do not exist, do not delay a real one.
labels: [regressions, messages, latency]
report: https://github.com/aws/aws-node-termination-handler/issues/498
handler:
  mode: queue
nodeGroups:
  - {name: spot}
  - {name: theirs, count: 10, joins: otherCluster}
steps:
  - rebalanceRecommendation: {group: theirs}
  - await: {happens: {event: messageReceived, atLeast: 20}}
  - await: {happens: {event: log, contains: not found in the cluster, atLeast: 20}}
  - spotInterruption: {node: spot-0, alone: true}
expect:
  - cordoned: {node: spot-0, within: 6s}
timeout: 60s
