# Objects with the fields for lending limits and for taking over Kueue. Never edit this file: put new fields in a new one.
---
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata: {name: lender}
spec:
  parent: root
  lendingLimit: 25%
  resources: {cpu: {lendingLimit: '2'}}
  partitions: {spot: {lendingLimit: 0%, resources: {memory: {lendingLimit: 1Gi}}}}
  kueue:
    reclaim: LowerPriority
    flavorOrder: [default, spot]
    createLocalQueues: false
    spec: {queueingStrategy: StrictFIFO, preemption: {withinClusterQueue: LowerPriority}}
status: {observedGeneration: 1}
---
apiVersion: apportion.dev/v1alpha1
kind: SubCluster
metadata: {name: taken-over}
spec:
  root: root
  resourceFlavor: general
  kubernetes: {excludeTaints: [dedicated], kueue: {overQuota: Reclaim}}
  partitions:
    spot: {nodeLabels: {pool: spot}, nodeTaints: [], onlyResources: [cpu, memory], resourceFlavor: spot}
status: {observedGeneration: 1}
