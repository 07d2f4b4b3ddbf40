"""MySQL itself, and a MariaDB database of many tables."""

import os
from pathlib import Path

import datasets
from contests import REPEATS
from measuring import Peer, Row, shell
from subjects import Mariadb

SMALL_TABLES = 5000


class Mysql(Mariadb):
    title = "MySQL"

    def __init__(self) -> None:
        client, dump, port, socket = (os.environ[f"AGENTS_TEST_MYSQL9_{name}"]
                                      for name in ("CLIENT", "DUMP", "PORT", "SOCKET"))
        self.admin = f"{client} --no-defaults -S {socket} -u root"
        self.login = (f"--no-defaults -h 127.0.0.1 -P {port} -u bench --ssl-mode=DISABLED"
                      " --get-server-public-key")
        self.flags = (f"--host 127.0.0.1 --port {port} --dbname bench --user bench"
                      " --password bench --ssl-mode disable")
        self.client = f"MYSQL_PWD=bench {client} {self.login} --local-infile=1 -N bench -e"
        self.dump = (f"MYSQL_PWD=bench {dump} {self.login} --skip-dump-date --no-tablespaces"
                     " --set-gtid-purged=OFF bench")

    def create(self) -> None:
        shell(f"{self.admin} -e 'DROP DATABASE IF EXISTS bench; CREATE DATABASE bench;"
              " CREATE USER IF NOT EXISTS bench IDENTIFIED BY \"bench\";"
              " GRANT ALL ON bench.* TO bench; SET GLOBAL local_infile = 1'")


def measure_mysql(runs: int, scale: float) -> list[Row]:
    server = Mysql()
    server.fill(scale)
    server.register()
    row = Row("MySQL, nothing changed", [Peer("mysqldump")], server.size)
    server.rest()
    for _ in range(runs):
        for _ in range(REPEATS):
            server.time_unchanged(row)
        row.run_peer(f"{server.dump} >peer.sql")
    return [row]


def measure_mariadb_tables(runs: int, scale: float) -> list[Row]:
    server = Mariadb()
    server.create()
    names = [f"t{number}" for number in range(max(int(SMALL_TABLES * scale), 1))]
    Path("tables.sql").write_text("".join(
        f"{datasets.Rows.create_table(name)}; INSERT INTO {name}"
        " SELECT seq, seq, seq, MD5(seq), 'note' FROM seq_1_to_10;\n" for name in names))
    shell(f"{server.session} <tables.sql")
    peer = Peer("mariadb-dump")
    first, unchanged = (Row(f"MariaDB, {len(names):,} tables, {work}", [peer])
                        for work in ("first checkpoint", "nothing changed"))
    for _ in range(runs):
        server.register()
        server.time_checkpoint(first)
        server.rest()
        server.time_unchanged(unchanged)
        peer.run(f"mariadb-dump {server.login} --single-transaction bench >peer.sql")
    return [first, unchanged]
