# The root object is named after the release, and each other object after its path below it.

# By name, a SubCluster's spec without its root.
subClusters:
  shared:
    capacity: {cpu: 100, memory: 400Gi}

# The root's spec. At every level, `children` maps queue names to specs of the same form.
tree:
  queueName: root
  children:
    Analytics:
      capacity: 60%
      children:
        etl: {capacity: 3w}
        adhoc: {}
    research:
      maxCapacity: 80%
