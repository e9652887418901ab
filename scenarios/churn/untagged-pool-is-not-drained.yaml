version: 1
name: untagged-pool-is-not-drained
description: In queue mode the handler drops the notice of a node whose Provisioner's tags lack the managed tag.
labels: [churn, karpenter]
handler:
  mode: queue
karpenter:
  resources:
    - apiVersion: karpenter.sh/v1alpha5
      kind: Provisioner
      metadata: {name: pool}
      spec:
        requirements:
          - {key: karpenter.sh/capacity-type, operator: In, values: [spot]}
        limits: {resources: {cpu: 2}}
        consolidation: {enabled: true}
        ttlSecondsUntilExpired: 604800
        provider:
          tags: {team: web}
workloads:
  - name: web
steps:
  - spotInterruption: {node: pool-0}
expect:
  - happens: {event: instanceLaunched, node: pool-0, attrs: {"tag:team": web}}
  - happens: {event: messageDeleted, node: pool-0, name: spotInterruption}
  - untouched: {node: pool-0}
