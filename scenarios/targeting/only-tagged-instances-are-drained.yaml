version: 1
name: only-tagged-instances-are-drained
description: An instance in no group whose managed tag is empty is drained; one without the tag is not, and its message is deleted.
labels: [core, regressions, targeting]
report: https://github.com/aws/aws-node-termination-handler/issues/654
handler:
  mode: queue
nodeGroups:
  - {name: tagged, type: standalone, managedTag: false, tags: {aws-node-termination-handler/managed: ""}}
  - {name: untagged, type: standalone, managedTag: false}
steps:
  - spotInterruption: {nodes: [tagged-0, untagged-0], deadline: 7s, alone: true}
expect:
  - cordoned: {node: tagged-0, within: 6s}
  - untouched: {node: untagged-0}
  - happens: {event: messageDeleted, node: untagged-0}
timeout: 20s
