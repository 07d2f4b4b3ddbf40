"""The resources that are measured. Each is filled, changed and judged by its engine's own tools.

The servers are those that scripts/with-servers has started.
"""

import os
import shlex
import sys
import time
from abc import ABC, abstractmethod
from pathlib import Path

import datasets
from measuring import Row, expect, say, shell, start_afresh

NAME = "data"  # What every subject is registered as.
REST_SECONDS = 3


class Subject(ABC):
    title: str
    kind: str  # The type of resource.
    flags: str  # Those of `agents resource add`.
    dump: str  # A command that prints all of it.
    size = 0  # In bytes, once it is filled.

    @abstractmethod
    def fill(self, scale: float) -> None: ...

    @abstractmethod
    def change(self) -> None: ...

    @abstractmethod
    def settle(self) -> None:
        """Warms the cache and finishes what a bulk load leaves, so that no timed step pays."""

    def register(self) -> None:
        start_afresh(f"{self.kind} {NAME} {self.flags}")

    def digest(self) -> str:
        return shell(f"{self.dump} | openssl sha256")

    def time_checkpoint(self, row: Row) -> str:
        return row.run_ours(f"agents checkpoint {NAME}")

    def rest(self) -> None:
        """Outwaits the time in which a recent change makes us scan, and takes a checkpoint."""
        time.sleep(REST_SECONDS)
        self.latest = shell(f"agents checkpoint --auto {NAME}")

    def time_unchanged(self, row: Row) -> None:
        """After rest(). This is the checkpoint that a hook takes."""
        found = row.run_ours(f"agents checkpoint --auto {NAME}")
        expect(found, self.latest, f"{self.title}'s checkpoint with nothing changed")

    def time_rollback(self, row: Row, checkpoint: str, digest: str) -> None:
        row.run_ours(f"agents rollback {checkpoint}")
        expect(self.digest(), digest, f"{self.title}'s dump after a rollback")


class Database(Subject):
    client: str  # Runs the SQL that follows it.
    load: str  # Reads {0}.tsv into the table {0}.

    @abstractmethod
    def measure_size(self) -> int: ...

    def sql(self, statement: str) -> str:
        return shell(f"{self.client} {shlex.quote(statement)}")

    def create(self) -> None:
        """Makes the empty database. A file comes with its first statement."""

    def load_table(self, table: str) -> None:
        self.sql(datasets.Rows.create_table(table))
        self.sql(self.load.format(table))
        Path(f"{table}.tsv").unlink()

    def fill(self, scale: float) -> None:
        self.create()
        self.rows = datasets.Rows(scale)
        self.rows.write_tables()
        for table in datasets.TABLES:
            self.load_table(table)
        self.settle()
        self.size = self.measure_size()
        say(f"{self.title}: {self.size / 1e6:,.0f} MB")

    def change(self) -> None:
        self.sql(self.rows.change())


class Sqlite(Database):
    title, kind, flags = "SQLite", "sqlite", "--path data.db"
    client, load = "sqlite3 -tabs data.db", ".import {0}.tsv {0}"
    dump = "sqlite3 data.db .dump"

    def settle(self) -> None:
        shell("cksum data.db")

    def measure_size(self) -> int:
        return Path("data.db").stat().st_size


class Duckdb(Database):
    title, kind, flags = "DuckDB", "duckdb", "--path data.duckdb"
    client = shlex.join([sys.executable, str(Path(__file__).with_name("duckdb_client.py")),
                         "data.duckdb"])
    load = "COPY {0} FROM '{0}.tsv' (DELIMITER '\t', HEADER false)"
    dump = f"{client} \"EXPORT DATABASE 'dump'\" && (cat dump/* && rm -r dump)"

    def fill(self, scale: float) -> None:
        super().fill(scale * 1.5)  # It compresses, so it needs more rows for the same size.

    def settle(self) -> None:
        shell("cksum data.duckdb")

    def measure_size(self) -> int:
        return Path("data.duckdb").stat().st_size


class Postgres(Database):
    title, kind = "PostgreSQL", "postgres"
    load = r"\copy {0} FROM {0}.tsv"

    def __init__(self) -> None:
        port, socket = os.environ["AGENTS_TEST_PG_PORT"], os.environ["AGENTS_TEST_PG_SOCKET"]
        self.admin = f"psql -X -h {socket} -p {port} -U admin postgres"
        self.url = f"'postgresql://bench:bench@127.0.0.1:{port}/bench?sslmode=disable'"
        self.flags = f"--connection-string {self.url}"
        self.client = f"psql -XAt {self.url} -c"
        self.session = f"psql -XqAt -v ON_ERROR_STOP=1 {self.url}"  # Answers each line at once.
        # A rollback may put rows in other places, and each dump has a random `\restrict` line.
        self.dump = f"pg_dump {self.url} | grep -v '^.\\(un\\)\\?restrict ' | LC_ALL=C sort -S 25%"

    def create(self) -> None:
        shell(f"{self.admin} -c 'DROP DATABASE IF EXISTS bench' -c 'DROP ROLE IF EXISTS bench'"
              " -c \"CREATE ROLE bench LOGIN PASSWORD 'bench'\""
              " -c 'CREATE DATABASE bench OWNER bench'")

    def settle(self) -> None:
        self.sql(f"VACUUM ANALYZE {', '.join(datasets.TABLES)}")
        shell(f"{self.admin} -c CHECKPOINT")

    def measure_size(self) -> int:
        return int(self.sql("SELECT pg_database_size('bench')"))


class PostgresSmallTables(Postgres):
    def fill(self, scale: float) -> None:
        self.create()
        names = [f"t{number}" for number in range(max(int(datasets.SMALL_TABLES * scale), 1))]
        Path("tables.sql").write_text("".join(
            f"{datasets.Rows.create_table(name)}; INSERT INTO {name}"
            " SELECT n, n, n, md5(n::text), 'note' FROM generate_series(1, 10) n;\n"
            for name in names))
        shell(f"{self.session} -f tables.sql")
        shell(f"{self.admin} -c '\\connect bench' -c 'VACUUM ANALYZE' -c CHECKPOINT")
        self.title = f"PostgreSQL, {len(names):,} tables"


class Mariadb(Database):
    title, kind = "MariaDB", "mysql"
    load = "LOAD DATA LOCAL INFILE '{0}.tsv' INTO TABLE {0}"

    def __init__(self) -> None:
        port, socket = os.environ["AGENTS_TEST_MYSQL_PORT"], os.environ["AGENTS_TEST_MYSQL_SOCKET"]
        self.admin = f"mariadb --no-defaults -S {socket} -u root"
        self.login = f"--no-defaults -h 127.0.0.1 -P {port} -u bench -pbench --skip-ssl"
        self.flags = (f"--host 127.0.0.1 --port {port} --dbname bench --user bench"
                      " --password bench --ssl-mode disable")
        self.client = f"mariadb {self.login} --local-infile=1 -N bench -e"
        self.session = f"mariadb {self.login} --unbuffered -N bench"
        self.dump = f"mariadb-dump {self.login} --skip-dump-date bench"

    def create(self) -> None:
        shell(f"{self.admin} -e 'CREATE OR REPLACE DATABASE bench;"
              " GRANT ALL ON bench.* TO bench@localhost IDENTIFIED BY \"bench\"'")

    def settle(self) -> None:
        tables = ", ".join(datasets.TABLES)
        self.sql(f"CHECKSUM TABLE {tables}; ANALYZE TABLE {tables}")
        # This writes their dirty pages.
        shell(f"{self.admin} bench -e 'FLUSH TABLES {tables} FOR EXPORT'")

    def measure_size(self) -> int:
        return int(self.sql("SELECT sum(data_length + index_length)"
                            " FROM information_schema.tables WHERE table_schema = 'bench'"))


class Tree(Subject):
    title, kind, flags = "Tree", "directory", "--path tree"
    dump = "tar -c --sort=name --mtime=@0 tree"

    def fill(self, scale: float) -> None:
        self.files = datasets.Files(Path("tree"), scale)
        self.size = self.files.write()
        say(f"Tree: {self.files.count:,} files, {self.size / 1e6:,.0f} MB")
        time.sleep(2)  # We and git reread a file that was stamped just before the last scan.

    def change(self) -> None:
        self.files.change()

    def settle(self) -> None:
        shell("tar -c tree | cksum")
