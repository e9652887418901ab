version: 1
name: ignored-message-expires
description: A message for another cluster's instance is delivered again and again, and then expires, with no harm done.
labels: [extended, messages]
handler:
  mode: queue
  values: {sqsMsgVisibilityTimeoutSec: 2}
queue: {retention: 12s}
nodeGroups:
  - {name: ours}
  - {name: theirs, joins: otherCluster}
steps:
  - rebalanceRecommendation: {node: theirs-0}
expect:
  - happens: {event: messageReceived, atLeast: 3}
  - happens: {event: messageExpired, node: theirs-0}
  - untouched: {group: ours}
timeout: 20s
