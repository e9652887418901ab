version: 1
name: spot-drains-only-its-node
description: A spot notice drains that node in time and leaves the others alone.
labels: [core, latency, targeting]
handler:
  mode: [imds, queue]          # one or both; each is a run
  values: {taintNode: true}    # any Helm values, extraEnv included
nodeGroups:
  - name: spot                 # its nodes are spot-0, spot-1, ...
    count: 2
    capacityType: spot         # the default; or on-demand
    labels: {lifecycle: Ec2Spot}
workloads:
  - name: web
    replicas: 2
    startOn: [spot-0]          # optional; replacements go where the scheduler puts them
    gracePeriod: 30s
    shutdown: 2s               # from SIGTERM to exit; `never` ignores the signal
    pdb: {maxUnavailable: 2}
steps:                         # also rebalanceRecommendation, `wait: 5s`, `await: <any check>`
  - spotInterruption: {node: spot-0}
expect:                        # also `notEvicted: {workload: ...}`
  - handlerRunsOn: {groups: [spot]}   # judged in IMDS mode
  - cordoned: {node: spot-0, within: 5s}
  - drained: {node: spot-0, within: 15s}
  - evictedGracefully: {workload: web}
  - untouched: {nodes: [spot-1]}
