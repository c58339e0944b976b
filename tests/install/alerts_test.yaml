# For `promtool test rules`. The target `go` is another operator, with metrics of the same names.
rule_files: [../../deploy/chart/monitoring/alerts.yaml]
evaluation_interval: 1m
tests:
- name: A manager is down only when all its replicas are gone
  interval: 1m
  input_series:
  - {series: 'troupe_build_info{job="t", instance="a"}', values: 1x5 stale}
  - {series: 'troupe_build_info{job="t", instance="b"}', values: 1x20 stale}
  - {series: 'troupe_build_info{job="other", instance="c"}', values: 1x40}
  alert_rule_test:
  - {eval_time: 20m, alertname: TroupeDown}
  - eval_time: 30m
    alertname: TroupeDown
    exp_alerts:
    - exp_labels: {severity: critical, job: t}
      exp_annotations: {summary: No replica of a Troupe manager can be scraped.}

- name: A manager that was never scraped is down
  interval: 1m
  alert_rule_test:
  - eval_time: 6m
    alertname: TroupeDown
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations: {summary: No replica of a Troupe manager can be scraped.}

- name: A standby beside a leader is no fault
  interval: 1m
  input_series:
  - {series: 'troupe_build_info{job="t", instance="a"}', values: 1x30}
  - {series: 'troupe_build_info{job="t", instance="b"}', values: 1x30}
  - {series: 'leader_election_master_status{job="t", instance="a", name="l"}', values: 1x10 0x20}
  - {series: 'leader_election_master_status{job="t", instance="b", name="l"}', values: 0x30}
  - {series: 'leader_election_master_status{job="go", instance="g", name="l"}', values: 0x30}
  alert_rule_test:
  - {eval_time: 13m, alertname: TroupeNoLeader}
  - eval_time: 20m
    alertname: TroupeNoLeader
    exp_alerts:
    - exp_labels: {severity: critical, job: t, name: l}
      exp_annotations: {summary: "No replica holds the Lease l, so its family does nothing."}

- name: One restart is no fault
  interval: 1m
  input_series:
  - {series: 'troupe_build_info{job="t", instance="a"}', values: 1x30}
  - {series: 'process_start_time_seconds{job="t", instance="a"}', values: 1x5 2x5 3x5 4x5}
  - {series: 'process_start_time_seconds{job="go", instance="g"}', values: 1+1x30}
  alert_rule_test:
  - {eval_time: 10m, alertname: TroupeRestarting}
  - eval_time: 20m
    alertname: TroupeRestarting
    exp_alerts:
    - exp_labels: {severity: warning, job: t, instance: a}
      exp_annotations: {summary: The replica a keeps restarting.}

- name: Only the controller that is in trouble is named
  interval: 1m
  input_series:
  - {series: 'troupe_build_info{job="t", instance="a"}', values: 1x60}
  - {series: 'controller_runtime_reconcile_total{job="t", instance="a", controller="bad"}', values: 0+10x60}
  - {series: 'controller_runtime_reconcile_errors_total{job="t", instance="a", controller="bad"}', values: 0+6x60}
  - {series: 'controller_runtime_reconcile_total{job="t", instance="a", controller="good"}', values: 0+10x60}
  - {series: 'controller_runtime_reconcile_errors_total{job="t", instance="a", controller="good"}', values: 0+4x60}
  - {series: 'controller_runtime_reconcile_total{job="go", instance="g", controller="bad"}', values: 0+10x60}
  - {series: 'controller_runtime_reconcile_errors_total{job="go", instance="g", controller="bad"}', values: 0+10x60}
  - {series: 'workqueue_longest_running_processor_seconds{job="t", instance="a", controller="bad"}', values: 0+60x60}
  - {series: 'workqueue_longest_running_processor_seconds{job="t", instance="a", controller="good"}', values: 300x60}
  - {series: 'workqueue_longest_running_processor_seconds{job="go", instance="g", controller="bad"}', values: 0+60x60}
  - {series: 'workqueue_depth{job="t", instance="a", controller="bad"}', values: 101x60}
  - {series: 'workqueue_depth{job="t", instance="a", controller="good"}', values: 5000x10 0x50}
  - {series: 'workqueue_depth{job="go", instance="g", controller="bad"}', values: 500x60}
  - {series: 'troupe_contested_writes_total{job="t", instance="a", controller="bad"}', values: 0+1x60}
  - {series: 'troupe_contested_writes_total{job="t", instance="a", controller="good"}', values: 0x20 1x40}
  alert_rule_test:
  - eval_time: 35m
    alertname: TroupeReconcileErrors
    exp_alerts:
    - exp_labels: {severity: warning, job: t, controller: bad}
      exp_annotations: {summary: Most passes of bad fail. `troupe status` names the objects.}
  - eval_time: 35m
    alertname: TroupePassStuck
    exp_alerts:
    - exp_labels: {severity: warning, job: t, controller: bad}
      exp_annotations: {summary: A pass of bad has run for over ten minutes.}
  - eval_time: 35m
    alertname: TroupeBacklog
    exp_alerts:
    - exp_labels: {severity: warning, job: t, controller: bad}
      exp_annotations: {summary: Over 100 objects wait for bad.}
  - eval_time: 33m
    alertname: TroupeContestedWrites
    exp_alerts:
    - exp_labels: {severity: warning, job: t, controller: bad}
      exp_annotations: {summary: Another writer keeps undoing the work of bad. See the Event Contested.}

- name: A conflict or a missing object is no API error
  interval: 1m
  input_series:
  - {series: 'troupe_build_info{job="t", instance="a"}', values: 1x30}
  - {series: 'rest_client_requests_total{job="t", instance="a", host="hub", code="404"}', values: 0+10x30}
  - {series: 'rest_client_requests_total{job="t", instance="a", host="hub", code="409"}', values: 0+10x30}
  - {series: 'rest_client_requests_total{job="t", instance="a", host="eu", code="200"}', values: 0+10x30}
  - {series: 'rest_client_requests_total{job="t", instance="a", host="eu", code="403"}', values: 0+2x30}
  - {series: 'rest_client_requests_total{job="go", instance="g", host="hub", code="500"}', values: 0+10x30}
  alert_rule_test:
  - eval_time: 20m
    alertname: TroupeApiErrors
    exp_alerts:
    - exp_labels: {severity: warning, job: t, host: eu}
      exp_annotations: {summary: Over a tenth of the requests to eu fail or are refused.}

- name: A shard that is down is not also reported as behind
  interval: 1m
  input_series:
  - {series: 'troupe_shard_up{family="nexus", shard="down"}', values: 0x30}
  - {series: 'troupe_shard_lag_seconds{family="nexus", shard="down"}', values: 0+60x30}
  - {series: 'troupe_shard_up{family="nexus", shard="slow"}', values: 1x30}
  - {series: 'troupe_shard_lag_seconds{family="nexus", shard="slow"}', values: 0+60x30}
  - {series: 'troupe_brake_tripped{family="nexus"}', values: 0x10 1x20}
  alert_rule_test:
  - {eval_time: 9m, alertname: TroupeShardDown}
  - eval_time: 25m
    alertname: TroupeShardDown
    exp_alerts:
    - exp_labels: {severity: warning, family: nexus, shard: down}
      exp_annotations: {summary: The shard down is unreachable or cannot be watched.}
  - eval_time: 25m
    alertname: TroupeShardBehind
    exp_alerts:
    - exp_labels: {severity: warning, family: nexus, shard: slow}
      exp_annotations: {summary: "The shard slow answers, but has been behind for over 15 minutes."}
  - {eval_time: 9m, alertname: TroupeBrakeTripped}
  - eval_time: 12m
    alertname: TroupeBrakeTripped
    exp_alerts:
    - exp_labels: {severity: critical, family: nexus}
      exp_annotations: {summary: The brake of nexus holds back deletions until someone releases it.}
