# Covers the handler's own test/e2e: rebalance-recommendation-sqs-node-not-found-test.
version: 1
name: message-for-absent-node-can-be-deleted
description: With deleteSqsMsgIfNodeNotFound, a notice for an instance that has no node here is deleted.
labels: [core, upstream, regressions, messages]
report: https://github.com/aws/aws-node-termination-handler/issues/787
handler:
  mode: queue
  values: {deleteSqsMsgIfNodeNotFound: true}
nodeGroups:
  - {name: ours}
  - {name: theirs, joins: otherCluster}
steps:
  - rebalanceRecommendation: {node: theirs-0}
expect:
  - happens: {event: messageDeleted, node: theirs-0, within: 6s}
  - untouched: {group: ours}
timeout: 20s
