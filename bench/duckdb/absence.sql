WITH shop AS MATERIALIZED (
  SELECT * EXCLUDE (type), type = 'Paid' AS is_payment
  FROM read_json(getvariable('input'), format = 'newline_delimited',
                 columns = {type: 'VARCHAR', "at": 'TIMESTAMP', order_id: 'BIGINT', customer: 'VARCHAR', amount: 'BIGINT'})
)
SELECT 'unpaid', customer, epoch_ms("at" + INTERVAL 15 MINUTES), order_id, amount
FROM (FROM shop WHERE NOT is_payment) o
ANTI JOIN (FROM shop WHERE is_payment) p
  ON p.customer = o.customer AND p.order_id = o.order_id AND p."at" > o."at" AND p."at" <= o."at" + INTERVAL 15 MINUTES
