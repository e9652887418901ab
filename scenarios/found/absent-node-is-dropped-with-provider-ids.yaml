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
  - check: noticesHandled
    observed: message was not deleted
    why: A provider id that no node has ends the attempt before the setting is read.
timeout: 10s
