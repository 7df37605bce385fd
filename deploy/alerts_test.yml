# Run by `promtool test rules`. In each case all is well for ten minutes, or ill too briefly to tell of, and then ill.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'cep_node_info{application="shop",instance="a"}', values: 1x10 stale}
      - {series: 'cep_node_info{application="other",instance="b"}', values: 1x30}
    alert_rule_test:
      - {alertname: CepGone, eval_time: 10m, exp_alerts: []}
      - alertname: CepGone
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, application: shop}
            exp_annotations:
              summary: No process of shop answers
              description: No rule runs. Start it again; if it was removed on purpose, this ends after a day.

  - interval: 1m
    input_series:
      - {series: 'cep_leader{application="shop",instance="a"}', values: 1x10 0x20}
      - {series: 'cep_leader{application="shop",instance="b"}', values: 0x30}
    alert_rule_test:
      - {alertname: CepNoLeader, eval_time: 10m, exp_alerts: []}
      - alertname: CepNoLeader
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, application: shop}
            exp_annotations:
              summary: No node leads shop
              description: The clock stands, so no results come. Read the nodes' logs.

  - interval: 1m
    input_series:
      - {series: 'cep_broker_reachable{application="shop",instance="a"}', values: 1x10 0x20}
      - {series: 'cep_broker_reachable{application="shop",instance="b"}', values: 1x30}
    alert_rule_test:
      - {alertname: CepBrokerUnreachable, eval_time: 10m, exp_alerts: []}
      - alertname: CepBrokerUnreachable
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, application: shop}
            exp_annotations:
              summary: A node of shop cannot reach Pulsar
              description: Check the brokers and the network. Work resumes by itself, and nothing is lost.

  - interval: 1m
    input_series:
      - {series: 'cep_slots{application="shop",instance="a"}', values: 16x30}
      - {series: 'cep_slots_owned{application="shop",instance="a"}', values: 8x30}
      - {series: 'cep_slots_owned{application="shop",instance="b"}', values: 8x10 7x20}
    alert_rule_test:
      - {alertname: CepSlotsUnowned, eval_time: 10m, exp_alerts: []}
      - alertname: CepSlotsUnowned
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, application: shop}
            exp_annotations:
              summary: A slot of shop has no owner
              description: The clock waits for it. `cep status` names the slot, or the zone that has no node.

  - interval: 1m
    input_series:
      - {series: 'cep_clock_stalled_seconds{application="shop",instance="a",cause="slot"}', values: 30x10 90+60x20}
    alert_rule_test:
      - {alertname: CepClockStalled, eval_time: 10m, exp_alerts: []}
      - alertname: CepClockStalled
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, application: shop, cause: slot}
            exp_annotations:
              summary: The clock of shop stands while input waits
              description: The cause is slot. `cep status` gives the cure.

  - interval: 1m
    input_series:
      - {series: 'cep_intake_stopped{application="shop",instance="a"}', values: 0x10 1x20}
    alert_rule_test:
      - {alertname: CepIntakeStopped, eval_time: 10m, exp_alerts: []}
      - alertname: CepIntakeStopped
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, application: shop}
            exp_annotations:
              summary: The server of shop refuses input
              description: Its disk is full, or results that a destination has not taken fill --keep-size.

  - interval: 1m
    input_series:
      - {series: 'cep_destination_failing{application="shop",instance="a",destination="hook"}', values: 0x4 1x2 0x3 1x20}
    alert_rule_test:
      - {alertname: CepDestinationFailing, eval_time: 10m, exp_alerts: []}
      - alertname: CepDestinationFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, application: shop, destination: hook}
            exp_annotations:
              summary: shop cannot deliver to hook
              description: Results wait for it, and none is dropped. The console gives the cause.

  - interval: 1m
    input_series:
      - {series: 'cep_nodes_lost{application="shop",instance="a"}', values: 0x10 1x20}
    alert_rule_test:
      - {alertname: CepNodeLost, eval_time: 10m, exp_alerts: []}
      - alertname: CepNodeLost
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, application: shop}
            exp_annotations:
              summary: shop has lost a node
              description: Others have its slots. Start a node in its place.

  - interval: 1m
    input_series:
      - {series: 'cep_slots_without_standby{application="shop",instance="a"}', values: 0x4 8x1 0x4 16x20}
    alert_rule_test:
      - {alertname: CepSlotsWithoutStandby, eval_time: 10m, exp_alerts: []}
      - alertname: CepSlotsWithoutStandby
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, application: shop}
            exp_annotations:
              summary: Slots of shop have no standby
              description: If their owner fails, results stop until a node has read their state. Add a node.

  - interval: 1m
    input_series:
      - {series: 'cep_channel_lateness_seconds{application="shop",instance="a",channel="events"}', values: 600x30}
      - {series: 'cep_clock_lag_seconds{application="shop",instance="a"}', values: 700x10 1000x20}
    alert_rule_test:
      - {alertname: CepClockBehind, eval_time: 10m, exp_alerts: []}
      - alertname: CepClockBehind
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, application: shop}
            exp_annotations:
              summary: The results of shop are behind
              description: The clock is more than five minutes further behind than the lateness asks. Look for a backlog, or a silent channel.

  - interval: 1m
    input_series:
      - {series: 'cep_late_events_total{application="shop",instance="a"}', values: 3x12 4x20}
    alert_rule_test:
      - {alertname: CepLateEvents, eval_time: 10m, exp_alerts: []}
      - alertname: CepLateEvents
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, application: shop}
            exp_annotations:
              summary: Events come late to shop
              description: They take no effect, so an absence may fire falsely. `cep status` shows the lateness that would admit them.

  - interval: 1m
    input_series:
      - {series: 'cep_malformed_messages_total{application="shop",instance="a"}', values: 3x30}
      - {series: 'cep_ahead_events_total{application="shop",instance="a"}', values: 0x12 1x20}
    alert_rule_test:
      - {alertname: CepRejectedInput, eval_time: 10m, exp_alerts: []}
      - alertname: CepRejectedInput
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, application: shop}
            exp_annotations:
              summary: shop rejects input
              description: "`cep tail --rejected` shows each row with its cause."

  - interval: 1m
    input_series:
      - {series: 'cep_undeliverable_results_total{application="shop",instance="a"}', values: 0x12 1x20}
    alert_rule_test:
      - {alertname: CepUndeliverableResults, eval_time: 10m, exp_alerts: []}
      - alertname: CepUndeliverableResults
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, application: shop}
            exp_annotations:
              summary: Results of shop are refused for good
              description: "`cep tail --rejected` shows each with its cause."

  - interval: 1m
    input_series:
      - {series: 'cep_faults_total{application="shop",instance="a"}', values: 0x12 2x20}
    alert_rule_test:
      - {alertname: CepFaults, eval_time: 10m, exp_alerts: []}
      - alertname: CepFaults
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, application: shop}
            exp_annotations:
              summary: A rule of shop meets an overflow or a limit
              description: A result may be lacking. `cep tail --rejected` names the rule and the key.

  - interval: 1m
    input_series:
      - {series: 'cep_problems{application="shop",instance="a"}', values: 0x4 1x30}
    alert_rule_test:
      - {alertname: CepProblem, eval_time: 10m, exp_alerts: []}
      - alertname: CepProblem
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, application: shop}
            exp_annotations:
              summary: Something holds shop back
              description: "`cep status` gives the cause and the cure."
