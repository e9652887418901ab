# Uses every verb and most keys. It is valid, though no run could pass it.
version: 1
name: everything
description: >
  Every step and check,
  in one file.
labels: [core, spot]
report: https://github.com/aws/aws-cdk/issues/12368
handler:
  mode: [imds, queue, none]
  namespace: nth
  values:
    taintNode: true
    podTerminationGracePeriod: -1
    nodeSelector: {kubernetes.io/os: linux}
    extraEnv:
      - {name: LOG_LEVEL, value: "1.10"}
  configMaps:
    webhook:
      template: |
        {"text": "{{ .NodeName }}"}
queue: {delay: 1s, retention: 60s, maxReceives: 3, duplicates: 1, omit: launch}
nodeGroups:
  - name: spot
    count: 3
    instanceIds: [i-0123456789abcdef0]
    labels: {lifecycle: Ec2Spot, gpu: true}
    taints:
      - {key: dedicated, value: batch}
    tags: {aws:autoscaling:team: web}
    terminateHook: {timeout: 10s, via: sns}
  - {name: steady, capacityType: on-demand, managedTag: false, nodeNames: short}
  - {name: eks, type: managed, count: 2, launchTemplate: {instanceType: m5.large}, maxUnavailable: 50%}
  - {name: lone, type: standalone, joins: never}
  - {name: serverless, type: fargate, namespaces: [jobs]}
karpenter:
  interruption: off
  resources:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: flex}
churn: {groups: [flex], interruptEvery: 10s, deadline: 20s}
manifests:
  resources:
    - {apiVersion: batch/v1, kind: Job, metadata: {name: report}, spec: {template: {spec: {containers: [{name: report}]}}}}
workloads:
  - name: web
    replicas: 2
    startOn: [spot-0, steady]
    requests: {cpu: 1, memory: 64Mi, nvidia.com/gpu: 1}
    tolerations:
      - {key: dedicated, operator: Exists}
    gracePeriod: 0s
    shutdown: never
    pdb: {minAvailable: 0}
  - {name: agent, kind: DaemonSet, annotations: {karpenter.sh/do-not-disrupt: "true"}}
  - {name: report, runTime: 1m, volume: true, service: {via: alb, targets: instance, lag: 5s, rate: 10}}
steps:
  - fault: {call: ec2:DescribeInstances, effect: delay, delay: 500ms, node: spot-3, times: 2}
  - spotInterruption: {group: spot, pick: 1, as: victim, deadline: 30s}
  - rebalanceRecommendation: {labels: {lifecycle: Ec2Spot}, hosting: web}
  - scheduledMaintenance: {nodes: [steady-0, victim], oneEvent: true}
  - endMaintenance: {node: steady-0, state: vanished}
  - reboot: {node: handler-0}
  - stateChange: {node: lone-0, state: stopping}
  - scaleOut: {group: steady, count: 2}
  - scaleIn: {node: steady-2}
  - updateGroup: {group: eks, launchTemplate: {version: 2}}
  - updateKarpenter:
      resources:
        - {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: flex}}
  - message: {body: '{"detail": "it''s not an event"}'}
  - expireTokens: {hosting: handler}
  - killHandler:
  - upgradeHandler:
  - cordon: {node: eks-7}
  - drain: {node: eks-7}
  - uncordon: {node: eks-7}
  - noCapacity: {capacityType: spot, for: 1m}
  - deleteNode: {node: flex-12}
  - scale: {workload: web, replicas: 0}
  - rollout: {workload: web}
  - wait: 1m30s
  - await: {drained: {node: victim}, id: first-drain}
expect:
  - handlerRunsOn: {groups: [spot, flex]}
  - cordoned: {group: spot, within: 5s, percentile: 90, since: {event: notice, last: true}}
  - drained: {node: serverless-4, by: anyone}
  - evictedGracefully: {workload: web, node: victim}
  - notEvicted: {workload: handler}
  - untouched: {node: steady-1}
  - noPodLost: {workload: web}
    mode: queue
  - available: {workload: web, atLeast: 1, downAtMost: 5s}
  - requestsLost: {workload: report, atMost: 3}
  - noWorkLost: {workload: report}
  - happens: {event: metric, name: actions_total, valueAtLeast: 0, atLeast: 1, atMost: 3}
  - never: {event: instanceLaunched, attrs: {tag:Name: "*"}, until: {event: stepsDone}}
  - order:
      - {event: evicted, workload: web}
      - {event: call, name: autoscaling:CompleteLifecycleAction, status: 200}
  - noticesHandled:
timeout: 15m
waive: [noCrash]
knownDefects:
  - {check: first-drain, why: It is slow., fixedIn: v1.26.0, mode: queue}
  - {check: order, why: It is early., observed: "before: evicted"}
  - {check: noEarlyHook, why: It does not wait.}
