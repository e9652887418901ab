version: 1
name: not-applicable
description: Its one check is for the other mode.
handler: {mode: queue}
nodeGroups: [{name: spot, count: 1}]
expect:
  - handlerRunsOn: {groups: [spot]}
