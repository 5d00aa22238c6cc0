# Objects as the first release stores them, with every field. They must open whole in every later one, so never edit
# this file: put new fields in a new one.
---
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata: {name: root}
spec:
  yarn:
    globalProperties: {node-locality-delay: '40'}
status:
  observedGeneration: 1
  path: root
  root: root
  schedulingPolicy: DRF
  state: Running
  summary: 124 cpu, 432Gi, 8 gpu
  partitions:
    default:
      absoluteCapacity: 100%
      absoluteMaxCapacity: 100%
      guaranteed: {cpu: '108', memory: 432Gi}
      max: {cpu: '108', memory: 432Gi}
      load:
        used: {cpu: '10', memory: '0'}
        pending: {cpu: 500m, memory: '0'}
        fairShare: {cpu: 10500m, memory: '0'}
      subClusters:
        east:
          guaranteed: {cpu: '100', memory: 400Gi}
          max: {cpu: '100', memory: 400Gi}
          used: {cpu: '10', memory: '0'}
          pending: {cpu: 500m, memory: '0'}
        west:
          guaranteed: {cpu: '8', memory: 32Gi}
          max: {cpu: '8', memory: 32Gi}
    gpu:
      absoluteCapacity: 100%
      absoluteMaxCapacity: 100%
      guaranteed: {cpu: '16', nvidia.com/gpu: '8'}
      max: {cpu: '16', nvidia.com/gpu: '8'}
      subClusters:
        west:
          guaranteed: {cpu: '16', nvidia.com/gpu: '8'}
          max: {cpu: '16', nvidia.com/gpu: '8'}
  conditions:
  - {lastTransitionTime: '2026-12-25T12:00:00Z', message: '', observedGeneration: 1, reason: Computed, status: 'True', type: Ready}
---
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata: {name: leaf}
spec:
  parent: root
  queueName: Leaf
  capacity: 3w
  minCapacity: 10%
  maxCapacity: 80%
  resources:
    memory: {capacity: 1w, minCapacity: 8Gi, maxCapacity: 64Gi}
  maxAMShare: 20%
  partitions:
    gpu:
      capacity: 1w
      minCapacity: 5%
      maxCapacity: 50%
      resources:
        nvidia.com/gpu: {capacity: 2w, minCapacity: '1', maxCapacity: '4'}
      maxAMShare: 30%
  schedulingPolicy: FIFO
  state: Stopped
  limits: {userLimitFactor: 2.5, minUserShare: 25%, maxApplications: 500, maxRunningApplications: 50}
  subClusters:
  - {name: east, weight: 3}
  - {name: west}
  routingPolicy: Priority
  namespaceSelector:
    matchLabels: {team: a}
    matchExpressions:
    - key: tier
      operator: In
      values: [batch]
  kueue: {name: team-a, localQueue: jobs, reclaim: Any}
  yarn:
    properties: {acl_submit_applications: ' analysts'}
status:
  observedGeneration: 1
  path: root.Leaf
  root: root
  parent: root
  schedulingPolicy: FIFO
  state: Stopped
  limits: {maxApplications: 500, maxApplicationsPerUser: 312}
  summary: 89 cpu, 64Gi, 4 gpu
  partitions:
    default:
      absoluteCapacity: 75%
      absoluteMaxCapacity: 80%
      guaranteed: {cpu: '81', memory: 64Gi}
      max: {cpu: 86400m, memory: 64Gi}
      amLimit:
        min: {cpu: 16200m, memory: 13108Mi}
        max: {cpu: 17280m, memory: 13108Mi}
        perUser: {cpu: 17280m, memory: 13108Mi}
      load:
        used: {cpu: '10', memory: '0'}
        pending: {cpu: 500m, memory: '0'}
        fairShare: {cpu: 10500m, memory: '0'}
        amLimit: {cpu: 17280m, memory: 13108Mi}
        activeUsers: 2
      subClusters:
        east:
          guaranteed: {cpu: '75', memory: 60681Mi}
          max: {cpu: '80', memory: 60681Mi}
          used: {cpu: '10', memory: '0'}
          pending: {cpu: 500m, memory: '0'}
        west:
          guaranteed: {cpu: '6', memory: 4855Mi}
          max: {cpu: 6400m, memory: 4855Mi}
    gpu:
      absoluteCapacity: 50%
      absoluteMaxCapacity: 50%
      guaranteed: {cpu: '8', nvidia.com/gpu: '4'}
      max: {cpu: '8', nvidia.com/gpu: '4'}
      amLimit:
        min: {cpu: 2400m, nvidia.com/gpu: '2'}
        max: {cpu: 2400m, nvidia.com/gpu: '2'}
        perUser: {cpu: 2400m, nvidia.com/gpu: '2'}
      subClusters:
        west:
          guaranteed: {cpu: '8', nvidia.com/gpu: '4'}
          max: {cpu: '8', nvidia.com/gpu: '4'}
  conditions:
  - {lastTransitionTime: '2026-12-25T12:00:00Z', message: '', observedGeneration: 1, reason: Computed, status: 'True', type: Ready}
---
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata: {name: users}
spec:
  parent: root
  capacity: 25%
  routingPolicy: LoadBased
  autoCreate:
    names: [Ünï.code]
    namespaces:
      selector:
        matchLabels: {tenant: 'true'}
        matchExpressions:
        - {key: team, operator: Exists}
      groupByLabel: team
    onDemand: true
    template: {capacity: 1w, maxCapacity: 50%}
    parentTemplate: {capacity: 2w}
    nestedTemplate: {capacity: 3w}
    maxQueues: 10
    maxDepth: 3
    expireAfter: 1h30m
status:
  observedGeneration: 1
  path: root.users
  root: root
  parent: root
  schedulingPolicy: DRF
  state: Running
  summary: 31 cpu, 108Gi, 2 gpu
  partitions:
    default:
      absoluteCapacity: 25%
      absoluteMaxCapacity: 100%
      guaranteed: {cpu: '27', memory: 108Gi}
      max: {cpu: '108', memory: 432Gi}
      subClusters:
        east:
          guaranteed: {cpu: '25', memory: 100Gi}
          max: {cpu: '100', memory: 400Gi}
        west:
          guaranteed: {cpu: '2', memory: 8Gi}
          max: {cpu: '8', memory: 32Gi}
    gpu:
      absoluteCapacity: 25%
      absoluteMaxCapacity: 100%
      guaranteed: {cpu: '4', nvidia.com/gpu: '2'}
      max: {cpu: '16', nvidia.com/gpu: '8'}
      subClusters:
        west:
          guaranteed: {cpu: '4', nvidia.com/gpu: '2'}
          max: {cpu: '16', nvidia.com/gpu: '8'}
  template:
    partitions:
      default:
        absoluteCapacity: 12.5%
        absoluteMaxCapacity: 50%
        guaranteed: {cpu: 13500m, memory: 54Gi}
        max: {cpu: '54', memory: 216Gi}
      gpu:
        absoluteCapacity: 12.5%
        absoluteMaxCapacity: 50%
        guaranteed: {cpu: '2', nvidia.com/gpu: '1'}
        max: {cpu: '8', nvidia.com/gpu: '4'}
  route: west
  conditions:
  - {lastTransitionTime: '2026-12-25T12:00:00Z', message: '', observedGeneration: 1, reason: Computed, status: 'True', type: Ready}
---
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata:
  labels: {apportion.dev/auto-created: 'true'}
  name: users.uni-dot-code-c06a673c
spec: {parent: users, queueName: Ünï_dot_code}
status:
  observedGeneration: 1
  path: root.users.Ünï_dot_code
  root: root
  parent: users
  schedulingPolicy: DRF
  state: Running
  limits: {maxApplications: 2500, maxApplicationsPerUser: 2500}
  summary: 31 cpu, 108Gi, 2 gpu
  partitions:
    default:
      absoluteCapacity: 25%
      absoluteMaxCapacity: 50%
      guaranteed: {cpu: '27', memory: 108Gi}
      max: {cpu: '54', memory: 216Gi}
      amLimit:
        min: {cpu: 2700m, memory: 11060Mi}
        max: {cpu: 5400m, memory: 22119Mi}
        perUser: {cpu: 2700m, memory: 11060Mi}
      subClusters:
        east:
          guaranteed: {cpu: '25', memory: 100Gi}
          max: {cpu: '50', memory: 200Gi}
        west:
          guaranteed: {cpu: '2', memory: 8Gi}
          max: {cpu: '4', memory: 16Gi}
    gpu:
      absoluteCapacity: 25%
      absoluteMaxCapacity: 50%
      guaranteed: {cpu: '4', nvidia.com/gpu: '2'}
      max: {cpu: '8', nvidia.com/gpu: '4'}
      amLimit:
        min: {cpu: 400m, nvidia.com/gpu: '1'}
        max: {cpu: 400m, nvidia.com/gpu: '1'}
        perUser: {cpu: 400m, nvidia.com/gpu: '1'}
      subClusters:
        west:
          guaranteed: {cpu: '4', nvidia.com/gpu: '2'}
          max: {cpu: '8', nvidia.com/gpu: '4'}
  conditions:
  - {lastTransitionTime: '2026-12-25T12:00:00Z', message: '', observedGeneration: 1, reason: Computed, status: 'True', type: Ready}
  idleSince: '2026-12-25T12:00:00Z'
---
apiVersion: apportion.dev/v1alpha1
kind: SubCluster
metadata: {name: east}
spec:
  root: root
  capacity: {cpu: '100', memory: 400Gi}
  load:
  - queue: root.Leaf
    partition: default
    used: {cpu: '10'}
    pending: {cpu: 500m}
    activeUsers: 2
  unschedulable: true
  yarn:
    urls: ['http://127.0.0.1:8088']
    secretRef: {name: east}
    properties: {queue-mappings: 'u:%user:%user'}
  interval: 30s
  lostAfter: 1h
  mode: Enforce
  adopt: true
  prune: true
status:
  observedGeneration: 1
  summary: 100 cpu, 400Gi
  partitions:
    default:
      capacity: {cpu: '100', memory: 400Gi}
      used: {cpu: '10', memory: '0'}
      pending: {cpu: 500m, memory: '0'}
  conditions:
  - {lastTransitionTime: '2026-12-25T12:00:00Z', message: '', observedGeneration: 1, reason: Computed, status: 'True', type: Ready}
  unreachableSince: '2026-12-25T12:00:00Z'
  pendingChanges:
    count: 2
    first: [add root.users with capacity 25]
  leftovers: [root.old]
---
apiVersion: apportion.dev/v1alpha1
kind: SubCluster
metadata: {name: west}
spec:
  root: root
  reserved: {cpu: 5%}
  minCapacity: {cpu: '8', memory: 32Gi}
  nodeLabels: {pool: general}
  nodeTaints:
  - {key: pool, value: general, effect: NoSchedule}
  partitions:
    gpu:
      capacity: {cpu: '16'}
      reserved: {memory: 1Gi}
      minCapacity: {nvidia.com/gpu: '8'}
      nodeLabels: {gpu: h100}
      nodeTaints:
      - {key: gpu, value: h100, effect: NoSchedule}
  kubernetes:
    kubeconfigSecretRef: {name: west}
    nodeSelector:
      matchLabels: {batch: 'true'}
      matchExpressions:
      - key: spot
        operator: NotIn
        values: ['true']
    includeControlPlane: true
    resources: [cpu, memory, nvidia.com/gpu]
    shrinkAfter: 2m
    kueue: {}
status:
  observedGeneration: 1
  summary: 24 cpu, 32Gi, 8 gpu
  partitions:
    default:
      capacity: {cpu: '8', memory: 32Gi}
    gpu:
      capacity: {cpu: '16', nvidia.com/gpu: '8'}
  conditions:
  - {lastTransitionTime: '2026-12-25T12:00:00Z', message: '', observedGeneration: 1, reason: Computed, status: 'True', type: Ready}
