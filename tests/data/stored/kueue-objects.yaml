# What the release at fbdd26e writes to Kueue for kueue-tree.yaml, as its own export printed it. Never edit this file.
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  labels:
    apportion.dev/sub-cluster: upgrade
  name: upgrade-gpu
spec:
  nodeLabels:
    gpu: a100
  nodeTaints:
  - effect: NoSchedule
    key: apportion.dev/partition
    value: gpu
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  labels:
    apportion.dev/sub-cluster: upgrade
  name: upgrade-default
spec: {}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  labels:
    apportion.dev/sub-cluster: upgrade
  name: upgrade.uncounted
spec: {}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Cohort
metadata:
  annotations:
    apportion.dev/path: upgrade
  labels:
    apportion.dev/sub-cluster: upgrade
  name: upgrade
spec:
  resourceGroups:
  - coveredResources:
    - cpu
    - memory
    - nvidia.com/gpu
    flavors:
    - name: upgrade-gpu
      resources:
      - name: cpu
        nominalQuota: "0"
      - name: memory
        nominalQuota: "0"
      - name: nvidia.com/gpu
        nominalQuota: "0"
    - name: upgrade-default
      resources:
      - name: cpu
        nominalQuota: "0"
      - name: memory
        nominalQuota: "0"
      - name: nvidia.com/gpu
        nominalQuota: "0"
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Cohort
metadata:
  annotations:
    apportion.dev/path: upgrade.data
  labels:
    apportion.dev/sub-cluster: upgrade
  name: upgrade.data
spec:
  parentName: upgrade
  resourceGroups:
  - coveredResources:
    - cpu
    - memory
    - nvidia.com/gpu
    flavors:
    - name: upgrade-gpu
      resources:
      - borrowingLimit: "8"
        name: cpu
        nominalQuota: "2"
      - borrowingLimit: 32Gi
        name: memory
        nominalQuota: 8Gi
      - borrowingLimit: "4"
        name: nvidia.com/gpu
        nominalQuota: "1"
    - name: upgrade-default
      resources:
      - borrowingLimit: "4"
        name: cpu
        nominalQuota: "0"
      - borrowingLimit: 16Gi
        name: memory
        nominalQuota: "0"
      - borrowingLimit: "0"
        name: nvidia.com/gpu
        nominalQuota: "0"
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Cohort
metadata:
  annotations:
    apportion.dev/path: upgrade.teams
  labels:
    apportion.dev/sub-cluster: upgrade
  name: upgrade.teams
spec:
  parentName: upgrade
  resourceGroups:
  - coveredResources:
    - cpu
    - memory
    - nvidia.com/gpu
    flavors:
    - name: upgrade-gpu
      resources:
      - borrowingLimit: "8"
        name: cpu
        nominalQuota: "0"
      - borrowingLimit: 32Gi
        name: memory
        nominalQuota: "0"
      - borrowingLimit: "4"
        name: nvidia.com/gpu
        nominalQuota: "0"
    - name: upgrade-default
      resources:
      - borrowingLimit: "4"
        name: cpu
        nominalQuota: "0"
      - borrowingLimit: 16Gi
        name: memory
        nominalQuota: "0"
      - borrowingLimit: "0"
        name: nvidia.com/gpu
        nominalQuota: "0"
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  annotations:
    apportion.dev/path: upgrade.data.adhoc
  labels:
    apportion.dev/sub-cluster: upgrade
  name: upgrade.adhoc
spec:
  cohortName: upgrade.data
  namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: upgrade
  preemption:
    reclaimWithinCohort: Any
  resourceGroups:
  - coveredResources:
    - cpu
    - memory
    - nvidia.com/gpu
    flavors:
    - name: upgrade-gpu
      resources:
      - borrowingLimit: "0"
        name: cpu
        nominalQuota: "0"
      - borrowingLimit: "0"
        name: memory
        nominalQuota: "0"
      - borrowingLimit: "0"
        name: nvidia.com/gpu
        nominalQuota: "0"
    - name: upgrade-default
      resources:
      - borrowingLimit: "7"
        name: cpu
        nominalQuota: "1"
      - borrowingLimit: 28Gi
        name: memory
        nominalQuota: 4Gi
      - borrowingLimit: "0"
        name: nvidia.com/gpu
        nominalQuota: "0"
  - coveredResources:
    - ephemeral-storage
    - hugepages-1Gi
    - hugepages-2Mi
    flavors:
    - name: upgrade.uncounted
      resources:
      - name: ephemeral-storage
        nominalQuota: 1Ei
      - name: hugepages-1Gi
        nominalQuota: 1Ei
      - name: hugepages-2Mi
        nominalQuota: 1Ei
  stopPolicy: None
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  annotations:
    apportion.dev/path: upgrade.data.etl
  labels:
    apportion.dev/sub-cluster: upgrade
  name: upgrade.etl
spec:
  cohortName: upgrade.data
  namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: upgrade
  preemption:
    reclaimWithinCohort: Any
  resourceGroups:
  - coveredResources:
    - cpu
    - memory
    - nvidia.com/gpu
    flavors:
    - name: upgrade-gpu
      resources:
      - borrowingLimit: "10"
        name: cpu
        nominalQuota: "6"
      - borrowingLimit: 40Gi
        name: memory
        nominalQuota: 24Gi
      - borrowingLimit: "5"
        name: nvidia.com/gpu
        nominalQuota: "3"
    - name: upgrade-default
      resources:
      - borrowingLimit: "2"
        name: cpu
        nominalQuota: "3"
      - borrowingLimit: 20Gi
        name: memory
        nominalQuota: 12Gi
      - borrowingLimit: "0"
        name: nvidia.com/gpu
        nominalQuota: "0"
  - coveredResources:
    - ephemeral-storage
    - hugepages-1Gi
    - hugepages-2Mi
    flavors:
    - name: upgrade.uncounted
      resources:
      - name: ephemeral-storage
        nominalQuota: 1Ei
      - name: hugepages-1Gi
        nominalQuota: 1Ei
      - name: hugepages-2Mi
        nominalQuota: 1Ei
  stopPolicy: None
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  annotations:
    apportion.dev/path: upgrade.teams.J Müller
  labels:
    apportion.dev/sub-cluster: upgrade
  name: upgrade.teams.j-muller-6ee526b0
spec:
  cohortName: upgrade.teams
  namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: upgrade
  preemption:
    reclaimWithinCohort: Any
  resourceGroups:
  - coveredResources:
    - cpu
    - memory
    - nvidia.com/gpu
    flavors:
    - name: upgrade-gpu
      resources:
      - borrowingLimit: "12"
        name: cpu
        nominalQuota: "4"
      - borrowingLimit: 48Gi
        name: memory
        nominalQuota: 16Gi
      - borrowingLimit: "6"
        name: nvidia.com/gpu
        nominalQuota: "2"
    - name: upgrade-default
      resources:
      - borrowingLimit: "6"
        name: cpu
        nominalQuota: "2"
      - borrowingLimit: 24Gi
        name: memory
        nominalQuota: 8Gi
      - borrowingLimit: "0"
        name: nvidia.com/gpu
        nominalQuota: "0"
  - coveredResources:
    - ephemeral-storage
    - hugepages-1Gi
    - hugepages-2Mi
    flavors:
    - name: upgrade.uncounted
      resources:
      - name: ephemeral-storage
        nominalQuota: 1Ei
      - name: hugepages-1Gi
        nominalQuota: 1Ei
      - name: hugepages-2Mi
        nominalQuota: 1Ei
  stopPolicy: None
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  annotations:
    apportion.dev/path: upgrade.teams.upgrade
  labels:
    apportion.dev/sub-cluster: upgrade
  name: upgrade.teams.upgrade-73cbe2fe
spec:
  cohortName: upgrade.teams
  namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: upgrade
  preemption:
    reclaimWithinCohort: Any
  resourceGroups:
  - coveredResources:
    - cpu
    - memory
    - nvidia.com/gpu
    flavors:
    - name: upgrade-gpu
      resources:
      - borrowingLimit: "12"
        name: cpu
        nominalQuota: "4"
      - borrowingLimit: 48Gi
        name: memory
        nominalQuota: 16Gi
      - borrowingLimit: "6"
        name: nvidia.com/gpu
        nominalQuota: "2"
    - name: upgrade-default
      resources:
      - borrowingLimit: "6"
        name: cpu
        nominalQuota: "2"
      - borrowingLimit: 24Gi
        name: memory
        nominalQuota: 8Gi
      - borrowingLimit: "0"
        name: nvidia.com/gpu
        nominalQuota: "0"
  - coveredResources:
    - ephemeral-storage
    - hugepages-1Gi
    - hugepages-2Mi
    flavors:
    - name: upgrade.uncounted
      resources:
      - name: ephemeral-storage
        nominalQuota: 1Ei
      - name: hugepages-1Gi
        nominalQuota: 1Ei
      - name: hugepages-2Mi
        nominalQuota: 1Ei
  stopPolicy: None
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  labels:
    apportion.dev/sub-cluster: upgrade
  name: adhoc
  namespace: upgrade
spec:
  clusterQueue: upgrade.adhoc
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  labels:
    apportion.dev/sub-cluster: upgrade
  name: etl
  namespace: upgrade
spec:
  clusterQueue: upgrade.etl
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  labels:
    apportion.dev/sub-cluster: upgrade
  name: j-muller-4db1c21a
  namespace: upgrade
spec:
  clusterQueue: upgrade.teams.j-muller-6ee526b0
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  labels:
    apportion.dev/sub-cluster: upgrade
  name: upgrade
  namespace: upgrade
spec:
  clusterQueue: upgrade.teams.upgrade-73cbe2fe
