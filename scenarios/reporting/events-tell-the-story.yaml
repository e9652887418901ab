# Covers the handler's own test/e2e: emit-events-test, spot-interruption-test-events-on.
version: 1
name: events-tell-the-story
description: With events on, a spot drain writes its trigger and each step, with the instance's details and the extra annotations.
labels: [core, upstream, events]
handler:
  mode: imds
  values: {emitKubernetesEvents: true, taintNode: true, kubernetesEventsExtraAnnotations: team=payments}
nodeGroups:
  - {name: spot, count: 2}
workloads:
  - {name: web, startOn: [spot-0]}
steps:
  - spotInterruption: {node: spot-0, alone: true}
expect:
  - drained: {node: spot-0, within: 10s}
  - order:
      - {event: kubernetesEvent, node: spot-0, name: SpotInterruption, attrs: &details {
          team: payments, account-id: "*", availability-zone: "*", instance-id: "*", instance-life-cycle: spot,
          instance-type: m5.large, local-hostname: "*", local-ipv4: "*", public-hostname: "*", public-ipv4: "*", region: us-east-1}}
      - {event: kubernetesEvent, node: spot-0, name: PreDrain, attrs: *details}
      - {event: kubernetesEvent, node: spot-0, name: CordonAndDrain, value: Normal, attrs: *details}
  - never: {event: kubernetesEvent, value: Warning}
timeout: 20s
