"""Runs agents and its peers in turn on the same data, and prints a Markdown table of medians."""

import buckets
import chart
import containers
import contests
import hooking
import mysql_cases
import options
import report
from measuring import Row, scratch_folder

CASES = {"sqlite": contests.measure_sqlite, "postgres": contests.measure_postgres,
         "postgres-tables": contests.measure_postgres_tables,
         "mysql": contests.measure_mariadb, "duckdb": contests.measure_duckdb,
         "tree": contests.measure_tree, "mcp": contests.measure_mcp, "hook": hooking.measure_hook,
         "mysql9": mysql_cases.measure_mysql, "mysql-tables": mysql_cases.measure_mariadb_tables}
ON_REQUEST = {"s3": buckets.measure_s3, "container": containers.measure_container}


def main() -> None:
    cases = CASES | ON_REQUEST
    chosen = options.parse("bench/run", __doc__, cases)
    rows: list[Row] = []
    for case in dict.fromkeys(chosen.only or CASES):
        with scratch_folder():
            rows += cases[case](chosen.runs, chosen.scale)
    sizes = f"Sizes: {report.sizes(rows)}.\n" if report.sizes(rows) else ""
    text = f"{report.comparison(rows)}\n\n{sizes}Runs: {chosen.runs}.\n{report.conditions()}"
    print(text)
    if chosen.publish:
        report.publish("bench/run", text)
        report.PAGE.with_suffix(".svg").write_text(chart.render(rows))


if __name__ == "__main__":
    main()
