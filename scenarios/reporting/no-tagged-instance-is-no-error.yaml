version: 1
name: no-tagged-instance-is-no-error
description: With metrics on and the tag check off, a cluster in which no instance has the tag logs no error.
labels: [regressions, metrics]
report: https://github.com/aws/aws-node-termination-handler/issues/1199
handler:
  mode: queue
  values: {enablePrometheusServer: true, checkTagBeforeDraining: false}
nodeGroups:
  - {name: pool, managedTag: false}
steps:
  - await: {happens: {event: call, name: "ec2:DescribeInstances"}}
expect:
  - happens: {event: metric, name: go_goroutines}
  - never: {event: log, contains: Failed to get AWS instance ids}
knownDefects:
  - id: no-tagged-instance-is-no-error
    check: never
    observed: instance ids" happened
timeout: 45s
