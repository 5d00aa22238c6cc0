apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata:
  name: company
spec:
  queueName: root
---
# Amounts are served first. A maximum of 0% keeps a queue out of a partition.
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata:
  name: platform
spec:
  parent: company
  resources:
    cpu: {capacity: 40}
    memory: {capacity: 160Gi}
  partitions:
    gpu: {maxCapacity: 0%}
---
# Percentages are of what the amounts leave.
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata:
  name: analytics
spec:
  parent: company
  capacity: 40%
  maxCapacity: 80%
  schedulingPolicy: Fair
  partitions:
    gpu: {maxCapacity: 0%}
---
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata:
  name: analytics.etl
spec:
  parent: analytics
  capacity: 3w
  limits: {maxApplications: 500}
---
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata:
  name: analytics.adhoc
spec:
  parent: analytics
  capacity: 1w
  minCapacity: 20%
  maxAMShare: 25%
  limits: {userLimitFactor: 2, minUserShare: 25%}
---
# Weights share the rest.
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata:
  name: research
spec:
  parent: company
  capacity: 2w
  partitions:
    gpu: {capacity: 75%}
---
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata:
  name: research.training
spec:
  parent: research
  capacity: 2w
  partitions:
    gpu:
      resources:
        nvidia.com/gpu: {capacity: 8}
---
# Each person gets one whole GPU, for as long as there are any.
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata:
  name: research.notebooks
spec:
  parent: research
  autoCreate:
    names: [alice, bob]
    template:
      maxCapacity: 50%
      schedulingPolicy: FIFO
      partitions:
        gpu:
          resources:
            nvidia.com/gpu: {capacity: 1, maxCapacity: 2}
---
# A queue for each tenant namespace, grouped by team.
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata:
  name: tenants
spec:
  parent: company
  capacity: 1w
  autoCreate:
    namespaces:
      selector:
        matchLabels: {tenant: "true"}
      groupByLabel: team
    template: {capacity: 1w, maxCapacity: 50%}
    parentTemplate: {capacity: 2w}
    nestedTemplate: {capacity: 1w}
