version: 1
name: work-and-requests-lost
description: A drain cuts a job short, and a lone pod with no preStop hook drops requests and is down for too long.
handler: {mode: imds}
nodeGroups:
  - {name: spot}
  - {name: steady}
workloads:
  - {name: report, kind: Job, runTime: 30s, startOn: [spot]}
  - {name: web, startOn: [spot], startup: 12s, service: {via: alb}}
steps:
  - spotInterruption: {node: spot-0}
expect:
  - noWorkLost: {workload: report}
  - requestsLost: {workload: web, atMost: 100}
  - available: {workload: web, atLeast: 1, downAtMost: 5s}
