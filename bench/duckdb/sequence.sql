WITH payments AS MATERIALIZED (
  FROM read_json(getvariable('input'), format = 'newline_delimited',
                 columns = {id: 'BIGINT', "at": 'TIMESTAMP', card: 'VARCHAR', amount: 'BIGINT'})
  WHERE amount < 100 OR amount > 50000
)
SELECT 'probe', small.card, epoch_ms(min(large."at")), small.id, arg_min(large.id, large."at")
FROM payments small
JOIN payments large ON large.card = small.card AND large."at" > small."at" AND large."at" <= small."at" + INTERVAL 10 MINUTES
WHERE small.amount < 100 AND large.amount > 50000
GROUP BY small.card, small.id
