version: 1
name: imds-v1-only
description: Where IMDS issues no tokens, the handler does without.
labels: [extended, tokens]
handler:
  mode: imds
nodeGroups:
  - {name: spot, imdsTokens: unsupported}
steps:
  - spotInterruption: {node: spot-0, alone: true}
expect:
  - cordoned: {node: spot-0, within: 5s}
timeout: 20s
