version: 1
name: timing
description: Each of four nodes is cordoned in turn. The handler is meant to be the stopwatch, whose delay is known.
handler:
  mode: queue
  values:
    cordonOnly: true
    probes: {initialDelaySeconds: 3600} # The stopwatch answers none.
nodeGroups:
  - {name: spot, count: 4}
steps:
  - rebalanceRecommendation: {node: spot-0}
  - await: {cordoned: {node: spot-0}}
  - wait: 100ms # for the stopwatch to poll again
  - rebalanceRecommendation: {node: spot-1}
  - await: {cordoned: {node: spot-1}}
  - wait: 100ms
  - rebalanceRecommendation: {node: spot-2}
  - await: {cordoned: {node: spot-2}}
  - wait: 100ms
  - rebalanceRecommendation: {node: spot-3}
  - await: {cordoned: {node: spot-3}}
