-- A window lies within two neighbouring spans of ten minutes. Only those that exceed the limit together need sorting.
WITH payments AS MATERIALIZED (
  SELECT id, card, amount, epoch_ms("at") AS ms
  FROM read_json(getvariable('input'), format = 'newline_delimited',
                 columns = {id: 'BIGINT', "at": 'TIMESTAMP', card: 'VARCHAR', amount: 'BIGINT'})
), spans AS (
  SELECT card, ms // 600000 AS span, sum(greatest(amount, 0)) AS most FROM payments GROUP BY ALL
), suspects AS (
  SELECT this.card, unnest([this.span - 1, this.span]) AS span
  FROM spans this
  LEFT JOIN spans previous ON previous.card = this.card AND previous.span = this.span - 1
  WHERE this.most + coalesce(previous.most, 0) > 600000
)
SELECT 'spree', card, ms, id, sum(amount) OVER recent AS total, count(*) OVER recent
FROM payments
SEMI JOIN suspects ON suspects.card = payments.card AND suspects.span = ms // 600000
WINDOW recent AS (PARTITION BY card ORDER BY ms RANGE 599999 PRECEDING)
QUALIFY total > 600000
