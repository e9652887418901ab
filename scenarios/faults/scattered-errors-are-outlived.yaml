version: 1
name: scattered-errors-are-outlived
description: Four like errors, with good polls between them, do not end the handler.
labels: [extended, faults]
handler:
  mode: imds
nodeGroups:
  - {name: spot}
steps:
  - fault: {call: "imds:spot", effect: serverError, times: 2}
  - await: {happens: {event: fault, times: 2}}
  - await: {happens: {event: poll, name: "imds:spot", atLeast: 2, since: {event: fault, last: true}}}
  - fault: {call: "imds:spot", effect: serverError, times: 2}
  - await: {happens: {event: fault, times: 4}}
knownDefects:
  - id: scattered-errors-are-outlived
    check: noCrash
    observed: code 2
timeout: 20s
