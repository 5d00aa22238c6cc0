# The root object is named after the release. Each other object is named after its parent's object and its own
# queue name, unless it sets `name`. A queue with a `name` keeps its object, and those below it, when it moves.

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
