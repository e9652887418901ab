version: 1
name: bad-settings-are-refused
description: The handler stops at its start, and says why, if a setting could only fail later, in the middle of a drain.
labels: [core, long, settings]
handler:
  mode: queue
  values: {terminationGracePeriodSeconds: 1, heartbeatInterval: 3600, heartbeatUntil: 172800, sqsMsgVisibilityTimeoutSec: 119}
  configMaps:
    hook: {body: "{{ .Missing }}"}
nodeGroups:
  - {name: pool}
steps:
  - upgradeHandler: {values: {heartbeatInterval: 29}}
  - await: {happens: {event: log, contains: "heartbeat-interval passed: 29"}}
  - upgradeHandler: {values: {heartbeatInterval: 3601}}
  - await: {happens: {event: log, contains: "heartbeat-interval passed: 3601"}}
  - upgradeHandler: {values: {heartbeatInterval: 30, heartbeatUntil: 59}}
  - await: {happens: {event: log, contains: "heartbeat-until passed: 59"}}
  - upgradeHandler: {values: {heartbeatUntil: 172801}}
  - await: {happens: {event: log, contains: "heartbeat-until passed: 172801"}}
  - upgradeHandler: {values: {heartbeatInterval: 61, heartbeatUntil: 60}}
  - await: {happens: {event: log, contains: less than or equal to heartbeat-until}}
  - upgradeHandler: {values: {heartbeatInterval: -1}}
  - await: {happens: {event: log, contains: heartbeat-interval is required}}
  - upgradeHandler: {values: {heartbeatUntil: -1, sqsMsgVisibilityTimeoutSec: 120}}
  - await: {happens: {event: log, contains: invalid SqsMsgVisibilityTimeoutSec}}
  - upgradeHandler: {values: {sqsMsgVisibilityTimeoutSec: 1, logLevel: loud}}
  - await: {happens: {event: log, contains: invalid log-level}}
  - upgradeHandler: {values: {logLevel: info, emitKubernetesEvents: true, kubernetesEventsExtraAnnotations: team}}
  - await: {happens: {event: log, contains: error parsing annotations}}
  - upgradeHandler: {values: {emitKubernetesEvents: false, webhookURL: "https://hooks.example.com/drain", webhookTemplate: "{{ end }}"}}
  - await: {happens: {event: log, contains: unable to parse webhook template}}
  - upgradeHandler: {values: {webhookTemplate: "", webhookTemplateConfigMapName: hook, webhookTemplateConfigMapKey: body}}
  - await: {happens: {event: log, contains: unable to execute webhook template}}
expect:
  - happens: {event: handlerExited, status: 1, atLeast: 11}
  - never: {event: log, contains: has started successfully, since: {event: ready}, until: {event: stepsDone}}
waive: [noCrash, keepsPolling]
timeout: 30s
