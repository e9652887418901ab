version: 1
name: both-modes
description: It has no deadline, so neither run is ever made again alone.
nodeGroups: [{name: spot}]
expect:
  - untouched: {node: spot-0}
