# Covers the handler's own test/e2e: webhook-secret-test.
version: 1
name: webhook-from-a-secret-and-a-config-map
description: The webhook's address can come from a Secret, and its template from a ConfigMap.
labels: [core, upstream, webhooks]
handler:
  mode: imds
  values: {webhookURLSecretName: hook, webhookTemplateConfigMapName: templates, webhookTemplateConfigMapKey: drain}
  configMaps:
    templates: {drain: "leaving {{ .Region }}"}
nodeGroups:
  - {name: spot}
steps:
  - spotInterruption: {node: spot-0, alone: true}
expect:
  - cordoned: {node: spot-0, within: 5s}
  - happens: {event: webhook, contains: leaving us-east-1, value: direct, times: 1}
timeout: 20s
