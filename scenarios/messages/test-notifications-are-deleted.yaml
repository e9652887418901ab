version: 1
name: test-notifications-are-deleted
description: Auto Scaling's test notification is deleted on first sight, in each of its shapes.
labels: [regressions, messages]
report: https://github.com/aws/aws-node-termination-handler/issues/619
handler:
  mode: queue
nodeGroups:
  - {name: pool}
steps:
  - message: {testNotification: direct}
  - message: {testNotification: sns}
  - message: {testNotification: eventBridge}
expect:
  - happens: {event: messageDeleted, name: testNotification, times: 3, within: 8s}
  - untouched: {group: pool}
timeout: 20s
