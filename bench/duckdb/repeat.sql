WITH logins AS MATERIALIZED (
  FROM read_json(getvariable('input'), format = 'newline_delimited',
                 columns = {id: 'BIGINT', "at": 'TIMESTAMP', "user": 'VARCHAR', ok: 'BOOLEAN'})
), fails AS (
  SELECT id, "user", "at" + INTERVAL 5 MINUTES AS deadline, lead("at", 2) OVER (PARTITION BY "user" ORDER BY "at") AS third
  FROM logins
  WHERE NOT ok
  QUALIFY third <= deadline
)
SELECT 'break_in', fails."user", epoch_ms(min(success."at")), fails.id, arg_min(success.id, success."at")
FROM fails
JOIN logins success ON success.ok AND success."user" = fails."user" AND success."at" > third AND success."at" <= deadline
GROUP BY fails."user", fails.id
