# Alert rules for cep servers and clusters. Name this file under `rule_files` in prometheus.yml.
# They go by the label `application`, which every metric has, so the job may have any name.
groups:
  - name: cep
    rules:
      - alert: CepGone
        expr: count by (application) (last_over_time(cep_node_info[1d])) unless count by (application) (cep_node_info)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No process of {{ $labels.application }} answers
          description: No rule runs. Start it again; if it was removed on purpose, this ends after a day.

      - alert: CepNoLeader
        expr: max by (application) (cep_leader) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No node leads {{ $labels.application }}
          description: The clock stands, so no results come. Read the nodes' logs.

      - alert: CepBrokerUnreachable
        expr: min by (application) (cep_broker_reachable) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A node of {{ $labels.application }} cannot reach Pulsar
          description: Check the brokers and the network. Work resumes by itself, and nothing is lost.

      - alert: CepSlotsUnowned
        expr: sum by (application) (cep_slots_owned) < max by (application) (cep_slots)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A slot of {{ $labels.application }} has no owner
          description: The clock waits for it. `cep status` names the slot, or the zone that has no node.

      - alert: CepClockStalled
        expr: max by (application, cause) (cep_clock_stalled_seconds) > 60
        labels: {severity: critical}
        annotations:
          summary: The clock of {{ $labels.application }} stands while input waits
          description: The cause is {{ $labels.cause }}. `cep status` gives the cure.

      - alert: CepIntakeStopped
        expr: max by (application) (cep_intake_stopped) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The server of {{ $labels.application }} refuses input
          description: Its disk is full, or results that a destination has not taken fill --keep-size.

      - alert: CepDestinationFailing
        expr: max by (application, destination) (cep_destination_failing) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.application }} cannot deliver to {{ $labels.destination }}"
          description: Results wait for it, and none is dropped. The console gives the cause.

      - alert: CepNodeLost
        expr: max by (application) (cep_nodes_lost) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.application }} has lost a node"
          description: Others have its slots. Start a node in its place.

      - alert: CepSlotsWithoutStandby
        expr: max by (application) (cep_slots_without_standby) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Slots of {{ $labels.application }} have no standby
          description: If their owner fails, results stop until a node has read their state. Add a node.

      - alert: CepClockBehind
        expr: max by (application) (cep_clock_lag_seconds) > 300 + max by (application) (cep_channel_lateness_seconds)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The results of {{ $labels.application }} are behind
          description: The clock is more than five minutes further behind than the lateness asks. Look for a backlog, or a silent channel.

      - alert: CepLateEvents
        expr: sum by (application) (increase(cep_late_events_total[5m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Events come late to {{ $labels.application }}
          description: They take no effect, so an absence may fire falsely. `cep status` shows the lateness that would admit them.

      - alert: CepRejectedInput
        expr: |
          sum by (application) (increase(cep_malformed_messages_total[5m])) > 0
          or sum by (application) (increase(cep_ahead_events_total[5m])) > 0
          or sum by (application) (increase(cep_stranded_events_total[5m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.application }} rejects input"
          description: "`cep tail --rejected` shows each row with its cause."

      - alert: CepUndeliverableResults
        expr: sum by (application) (increase(cep_undeliverable_results_total[5m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Results of {{ $labels.application }} are refused for good
          description: "`cep tail --rejected` shows each with its cause."

      - alert: CepFaults
        expr: sum by (application) (increase(cep_faults_total[5m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A rule of {{ $labels.application }} meets an overflow or a limit
          description: A result may be lacking. `cep tail --rejected` names the rule and the key.

      - alert: CepProblem
        expr: max by (application) (cep_problems) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Something holds {{ $labels.application }} back
          description: "`cep status` gives the cause and the cure."
