# A CapacityScheduler tree with a node label and AM limits. A test holds its figures to those of a real
# ResourceManager. YARN does not inherit maxAMShare, so here it is set on the root and on leaves only.
apiVersion: apportion.dev/v1alpha1
kind: SubCluster
metadata:
  name: hadoop
spec:
  root: root
  capacity: {cpu: 1056, memory: 2816Gi}
  partitions:
    ssd:
      capacity: {cpu: 360, memory: 1920Gi}
---
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata:
  name: root
spec:
  maxAMShare: 20%
---
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata:
  name: search
spec:
  parent: root
  capacity: 34%
  maxCapacity: 40%
  partitions:
    ssd: {capacity: 23%, maxCapacity: 100%}
---
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata:
  name: search.news
spec:
  parent: search
  capacity: 17%
  maxCapacity: 97%
  maxAMShare: 100%
  partitions:
    ssd: {capacity: 21%, maxCapacity: 100%, maxAMShare: 5%}
---
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata:
  name: search.crawl
spec:
  parent: search
  capacity: 35%
  maxCapacity: 33%
  maxAMShare: 25%
  partitions:
    ssd: {capacity: 20%, maxCapacity: 100%}
  limits: {userLimitFactor: -1}
---
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata:
  name: search.ranking
spec:
  parent: search
  capacity: 31%
  maxCapacity: 84%
  maxAMShare: 50%
  partitions:
    ssd: {maxCapacity: 0%}
  limits: {minUserShare: 25%}
---
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata:
  name: search.fraud
spec:
  parent: search
  capacity: 17%
  maxAMShare: 25%
  partitions:
    ssd: {capacity: 59%, maxCapacity: 77%, maxAMShare: 20%}
  limits: {maxApplications: 50}
---
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata:
  name: feeds
spec:
  parent: root
  capacity: 16%
  maxCapacity: 41%
  maxAMShare: 30%
  partitions:
    ssd: {capacity: 77%, maxCapacity: 90%, maxAMShare: 50%}
  limits: {userLimitFactor: 4, minUserShare: 25%, maxApplications: 400}
---
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata:
  name: maps
spec:
  parent: root
  capacity: 20%
  maxCapacity: 73%
  maxAMShare: 50%
  partitions:
    ssd: {maxCapacity: 0%}
---
apiVersion: apportion.dev/v1alpha1
kind: Queue
metadata:
  name: ops
spec:
  parent: root
  capacity: 30%
  maxCapacity: 93%
  maxAMShare: 50%
  partitions:
    ssd: {maxCapacity: 0%}
  limits: {minUserShare: 25%, maxApplications: 50}
