version: 1
name: saved
handler: {mode: imds}
nodeGroups:
  - {name: spot, count: 2}
steps:
  - spotInterruption: {node: spot-0}
expect:
  - cordoned: {node: spot-0, within: 5s}
  - untouched: {node: spot-1}
