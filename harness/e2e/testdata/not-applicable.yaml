version: 1
name: not-applicable
description: With no handler and no checks, there is nothing to judge.
handler: {mode: none}
nodeGroups: [{name: spot, count: 1}]
steps: [wait: 1ms]
