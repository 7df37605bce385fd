WITH rules AS (
  FROM read_csv(getvariable('rules'), header = false,
                columns = {rule: 'VARCHAR', merchant: 'VARCHAR', small_under: 'BIGINT', large_over: 'BIGINT'})
), payments AS MATERIALIZED (
  SELECT rule, id, "at", card, amount < small_under AS is_small, amount > large_over AS is_large
  FROM read_json(getvariable('input'), format = 'newline_delimited',
                 columns = {id: 'BIGINT', "at": 'TIMESTAMP', card: 'VARCHAR', merchant: 'VARCHAR', amount: 'BIGINT'})
  JOIN rules USING (merchant)
  WHERE is_small OR is_large
)
SELECT small.rule, small.card, epoch_ms(min(large."at")), small.id, arg_min(large.id, large."at")
FROM payments small
JOIN payments large ON large.rule = small.rule AND large.card = small.card
  AND large."at" > small."at" AND large."at" <= small."at" + INTERVAL 10 MINUTES
WHERE small.is_small AND large.is_large
GROUP BY small.rule, small.card, small.id
