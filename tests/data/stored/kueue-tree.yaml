# The tree for which the release at fbdd26e wrote kueue-objects.yaml.
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata: {name: upgrade}
spec:
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: upgrade}}
  kueue: {reclaim: Any}
---
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata: {name: upgrade.data}
spec: {parent: upgrade}
---
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata: {name: upgrade.etl}
spec: {parent: upgrade.data, capacity: 75%, resources: {cpu: {maxCapacity: 5}}}
---
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata: {name: upgrade.adhoc}
spec: {parent: upgrade.data, partitions: {gpu: {maxCapacity: 0%}}}
---
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata: {name: upgrade.teams}
spec:
  parent: upgrade
  autoCreate:
    names: [J Müller]
    namespaces: {selector: {matchLabels: {joins: upgrade}}}
---
apiVersion: apportion.dev/v1alpha1
kind: SubCluster
metadata: {name: upgrade}
spec:
  root: upgrade
  mode: Enforce
  prune: true
  capacity: {cpu: 8, memory: 32Gi}
  partitions:
    gpu:
      nodeLabels: {gpu: a100}
      capacity: {cpu: 16, memory: 64Gi, nvidia.com/gpu: 8}
  kubernetes:
    nodeSelector: {matchLabels: {tenant: upgrade}}
    kueue: {}
