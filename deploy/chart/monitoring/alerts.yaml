# Go operators have metrics of the same names, so rules on those keep to targets that have troupe_build_info.
groups:
- name: troupe
  rules:
  - alert: TroupeDown
    expr: |
      group by (namespace, job) (last_over_time(troupe_build_info[6h]))
        unless group by (namespace, job) (troupe_build_info)
        or absent(last_over_time(troupe_build_info[6h]))
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: No replica of a Troupe manager can be scraped.
  - alert: TroupeNoLeader
    expr: |
      max by (namespace, job, name) (leader_election_master_status and on (job, instance) troupe_build_info) == 0
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: No replica holds the Lease {{ $labels.name }}, so its family does nothing.
  - alert: TroupeRestarting
    expr: |
      changes(process_start_time_seconds[30m]) > 2 and on (job, instance) last_over_time(troupe_build_info[30m])
    labels: {severity: warning}
    annotations:
      summary: The replica {{ $labels.instance }} keeps restarting.
  - alert: TroupeReconcileErrors
    expr: |
      sum by (namespace, job, controller) (
        rate(controller_runtime_reconcile_errors_total[20m]) and on (job, instance) troupe_build_info)
      / sum by (namespace, job, controller) (rate(controller_runtime_reconcile_total[20m])) > 0.5
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: Most passes of {{ $labels.controller }} fail. `troupe status` names the objects.
  - alert: TroupePassStuck
    expr: |
      max by (namespace, job, controller) (
        workqueue_longest_running_processor_seconds and on (job, instance) troupe_build_info) > 600
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: A pass of {{ $labels.controller }} has run for over ten minutes.
  - alert: TroupeBacklog
    expr: |
      sum by (namespace, job, controller) (workqueue_depth and on (job, instance) troupe_build_info) > 100
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: Over 100 objects wait for {{ $labels.controller }}.
  - alert: TroupeApiErrors
    expr: |
      sum by (namespace, job, host) (
        rate(rest_client_requests_total{code=~"401|403|5..|<error>"}[5m]) and on (job, instance) troupe_build_info)
      / sum by (namespace, job, host) (rate(rest_client_requests_total[5m])) > 0.1
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Over a tenth of the requests to {{ $labels.host }} fail or are refused.
  - alert: TroupeContestedWrites
    expr: sum by (namespace, job, controller) (increase(troupe_contested_writes_total[15m])) > 0
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: Another writer keeps undoing the work of {{ $labels.controller }}. See the Event Contested.
  - alert: TroupeShardDown
    expr: max by (namespace, job, family, shard) (troupe_shard_up) == 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: The shard {{ $labels.shard }} is unreachable or cannot be watched.
  - alert: TroupeShardBehind
    expr: |
      max by (namespace, job, family, shard) (troupe_shard_lag_seconds and troupe_shard_up == 1) > 900
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: The shard {{ $labels.shard }} answers, but has been behind for over 15 minutes.
  - alert: TroupeBrakeTripped
    expr: max by (namespace, job, family) (troupe_brake_tripped) == 1
    labels: {severity: critical}
    annotations:
      summary: The brake of {{ $labels.family }} holds back deletions until someone releases it.
