version: 1
name: events-name-each-trigger
description: In queue mode, each kind of notice gives an event with its own reason, and the log is in format 2.
labels: [core, events]
handler:
  mode: queue
  values: {emitKubernetesEvents: true, logFormatVersion: 2, kubernetesEventsExtraAnnotations: team=payments}
nodeGroups:
  - {name: spot, count: 4, terminateHook: {}}
queue: {omit: [stateChange]}
steps:
  - spotInterruption: {node: spot-0, alone: true}
  - rebalanceRecommendation: {node: spot-1}
  - scheduledMaintenance: {node: spot-2}
  - scaleIn: {node: spot-3}
expect:
  - happens: {event: kubernetesEvent, node: spot-0, name: SpotInterruption, attrs: {
      team: payments, availability-zone: "*", instance-id: "*", instance-type: m5.large, local-hostname: "*", local-ipv4: "*", region: us-east-1}}
  - happens: {event: kubernetesEvent, node: spot-1, name: RebalanceRecommendation}
  - happens: {event: kubernetesEvent, node: spot-2, name: ScheduledEvent}
  - happens: {event: kubernetesEvent, node: spot-3, name: ASGLifecycle}
  - happens: {event: log, contains: Requesting instance drain}
  - happens: {event: log, contains: monitor_type}
  - happens: {event: kubernetesEvent, nodes: [spot-0, spot-1, spot-2, spot-3], name: PreDrain, value: Normal}
  - never: {event: kubernetesEvent, value: Warning, until: {event: hookCompleted}}
  - never: {event: tainted, until: {event: hookCompleted}}
timeout: 25s
