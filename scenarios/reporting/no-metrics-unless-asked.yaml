version: 1
name: no-metrics-unless-asked
description: With the Prometheus server off, nothing answers on its port.
labels: [regressions, metrics]
report: https://github.com/aws/aws-node-termination-handler/issues/1078
handler:
  values: {enablePrometheusServer: false}
nodeGroups:
  - {name: spot, joinDelay: 0s, healthCheckDelay: 0s}
steps:
  - spotInterruption: {node: spot-0, alone: true}
expect:
  - cordoned: {node: spot-0, within: 5s}
  - never: {event: metric}
timeout: 20s
