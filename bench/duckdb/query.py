"""Runs one query on DuckDB: query.py QUERY.sql INPUT.jsonl RULES.csv.

Results go to standard output. The last line of standard error is the seconds that the query took.
"""

import sys
import time
from pathlib import Path

import duckdb


def main() -> None:
    query, events, rules = sys.argv[1:]
    database = duckdb.connect(config={"preserve_insertion_order": False, "autoinstall_known_extensions": False})
    database.execute("SET enable_progress_bar = false")
    database.execute("SET VARIABLE input = ?", [events])
    database.execute("SET VARIABLE rules = ?", [rules])
    statement = f"COPY ({Path(query).read_text()}) TO '/dev/stdout' (FORMAT csv, DELIMITER ' ', HEADER false, USE_TMP_FILE false)"
    start = time.monotonic()
    database.execute(statement)
    print(time.monotonic() - start, file=sys.stderr)


if __name__ == "__main__":
    main()
