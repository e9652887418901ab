version: 1
name: selector-matches-nothing
description: A handler that runs nowhere must not pass a check that only forbids.
handler:
  values: {nodeSelector: {lifecycle: Typo}}
nodeGroups: [{name: spot, count: 2}]
steps:
  - spotInterruption: {node: spot-0}
expect:
  - cordoned: {node: spot-0, within: 4s}
  - untouched: {node: spot-1}
