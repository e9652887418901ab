version: 1
name: lost-metadata-service-is-reported
description: Every kind of poll loses its connection on all three tries. Each failure is counted, and the next notice is drained.
labels: [core, faults]
handler:
  mode: imds
  values: {enableRebalanceDraining: true, enablePrometheusServer: true, logFormatVersion: 2}
nodeGroups:
  - {name: pool, terminateHook: {}}
steps:
  # This outlasts a poll's 2 s, and its two random pauses of up to 3 s and 9 s.
  - fault: {call: imds, effect: reset, for: 15s}
  - wait: 15s
  - rebalanceRecommendation: {node: pool-0}
expect:
  - drained: {node: pool-0, within: 12s}
  - happens: {event: metric, name: events_error_total, valueAtLeast: 1, attrs: {event_error_where: SPOT_ITN_MONITOR}}
  - happens: {event: metric, name: events_error_total, valueAtLeast: 1, attrs: {event_error_where: REBALANCE_RECOMMENDATION_MONITOR}}
  - happens: {event: metric, name: events_error_total, valueAtLeast: 1, attrs: {event_error_where: SCHEDULED_EVENT_MONITOR}}
  - happens: {event: metric, name: events_error_total, valueAtLeast: 1, attrs: {event_error_where: ASG_LIFECYCLE_MONITOR}}
timeout: 30s
