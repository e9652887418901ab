version: 1
name: hook-of-a-node-that-never-joined
description: With deleteSqsMsgIfNodeNotFound, the terminate hook of an instance that never became a node is completed.
labels: [regressions, hooks]
report: https://github.com/aws/aws-node-termination-handler/issues/575
handler:
  mode: queue
  values: {deleteSqsMsgIfNodeNotFound: true}
nodeGroups:
  - {name: broken, joins: never, terminateHook: {}}
steps:
  - scaleIn: {node: broken-0}
expect:
  - happens: {event: hookCompleted, node: broken-0, value: CONTINUE, within: 6s}
timeout: 20s
