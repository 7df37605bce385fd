SELECT 'spree', card, epoch_ms("at"), id, sum(amount) OVER recent AS total, count(*) OVER recent
FROM read_json(getvariable('input'), format = 'newline_delimited',
               columns = {id: 'BIGINT', "at": 'TIMESTAMP', card: 'VARCHAR', amount: 'BIGINT'})
WINDOW recent AS (PARTITION BY card ORDER BY "at" RANGE INTERVAL 10 MINUTES - INTERVAL 1 MICROSECOND PRECEDING)
QUALIFY total > 600000
