# docs/operations.md says what to do for each.
groups:
- name: apportion
  rules:
  - alert: ApportionNoLeader
    expr: absent(apportion_leader == 1)
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: No apportion replica leads, so statuses and schedulers no longer follow the tree.
  - alert: ApportionWatchFailing
    expr: apportion_watches_current == 0
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: A watch of {{ $labels.pod }} is failing, so it writes nothing.
  - alert: ApportionWritesFailing
    expr: sum(rate(apportion_api_errors_total{code!~"404|409"}[5m])) > 0.02
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: The API server keeps refusing apportion's requests.
  - alert: ApportionBacklog
    expr: min_over_time(apportion_write_backlog[15m]) * apportion_leader > 1000
    labels: {severity: warning}
    annotations:
      summary: Over 1000 status writes have been waiting for 15 minutes.
  - alert: ApportionTreeError
    expr: sum by (kind, reason) (apportion_errors) > 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: "{{ $value }} {{ $labels.kind }} object(s) have the error {{ $labels.reason }}."
  - alert: ApportionSubClusterUnreachable
    expr: max by (sub_cluster) (apportion_sub_cluster_reachable) == 0
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: The sub-cluster {{ $labels.sub_cluster }} does not answer.
  - alert: ApportionNotEnforced
    expr: max by (sub_cluster) (apportion_sub_cluster_enforced{reason!~"Observing|Unreachable"}) == 0
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: The scheduler of {{ $labels.sub_cluster }} has not matched its tree for 30 minutes.
