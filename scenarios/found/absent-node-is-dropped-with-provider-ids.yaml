version: 1
name: absent-node-is-dropped-with-provider-ids
description: deleteSqsMsgIfNodeNotFound deletes the message of another cluster's instance with useProviderId on, too.
labels: [extended, messages, targeting]
handler:
  mode: queue
  values: {useProviderId: true, deleteSqsMsgIfNodeNotFound: true}
nodeGroups:
  - {name: away, joins: otherCluster}
steps:
  - rebalanceRecommendation: {node: away-0}
expect:
  - noticesHandled: {}
knownDefects:
  - id: absent-node-is-dropped-with-provider-ids
    check: noticesHandled
    observed: message was not deleted
timeout: 10s
