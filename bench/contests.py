"""Each resource beside its peers."""

import json
import shlex
from dataclasses import dataclass, field
from pathlib import Path

import datasets
from measuring import Peer, Row, expect, say, shell
from subjects import Duckdb, Mariadb, Postgres, PostgresSmallTables, Sqlite, Subject, Tree

REPEATS = 3  # Repeat checkpoints are short, so each run times several.
MCP_RUNS = 4  # The same goes for the MCP servers.


@dataclass
class Backup:
    """A peer's way to save the resource."""

    name: str
    command: str
    reset: str  # Removes what it has saved. This is not timed.
    incremental: bool = False  # If not, its one time counts for a first and a repeat checkpoint.


@dataclass
class Step:
    """A peer's way to do something with the first of the backups."""

    name: str
    command: str


@dataclass
class Contest:
    subject: Subject
    backups: list[Backup]
    restore: Step
    diff: Step | None = None
    rows: dict[str, Row] = field(default_factory=dict)

    def measure(self, runs: int, scale: float) -> list[Row]:
        self.subject.fill(scale)
        firsts = [Peer(each.name) for each in self.backups]
        repeats = [Peer(each.name, [] if each.incremental else first.times)
                   for each, first in zip(self.backups, firsts)]
        self._add_row("first checkpoint", firsts)
        self._add_row("repeat checkpoint", repeats)
        self._add_row("nothing changed", [Peer(each.name, [] if each.incremental else first.times)
                                          for each, first in zip(self.backups, firsts)])
        for work, step in (("row diff", self.diff), ("rollback", self.restore)):
            if step:
                self._add_row(work, [Peer(step.name)])
        for run in range(runs):
            say(f"{self.subject.title}: run {run + 1} of {runs}")
            self._roll_back(self._take_checkpoints())
        return list(self.rows.values())

    def _add_row(self, work: str, peers: list[Peer]) -> None:
        self.rows[work] = Row(f"{self.subject.title}, {work}", peers, self.subject.size)

    def _take_checkpoints(self) -> str:
        """Leaves every backup at the state of the checkpoint that it returns."""
        first, repeat = self.rows["first checkpoint"], self.rows["repeat checkpoint"]
        self.subject.register()
        for backup in self.backups:
            shell(backup.reset)
        self.subject.settle()
        for row in [first, *[repeat] * REPEATS]:
            self.subject.change()
            checkpoint = self.subject.time_checkpoint(row)
            self._back_up(row, incremental=True)
        self.subject.rest()
        for _ in range(REPEATS):
            self.subject.time_unchanged(self.rows["nothing changed"])
            self._back_up(self.rows["nothing changed"], incremental=True)
        self._back_up(first, incremental=False)
        return checkpoint

    def _back_up(self, row: Row, incremental: bool) -> None:
        for backup, peer in zip(self.backups, row.peers):
            if backup.incremental == incremental:
                peer.run(backup.command)

    def _roll_back(self, checkpoint: str) -> None:
        digest = self.subject.digest()
        self.subject.change()
        if self.diff:
            row = self.rows["row diff"]
            found = (row.run_ours(f"agents diff {checkpoint}").count("amount:"),
                     row.run_peer(self.diff.command).count("UPDATE"))
            expect(found, (datasets.CHANGED_ROWS,) * 2, "the rows in our diff and the peer's")
        self.subject.time_rollback(self.rows["rollback"], checkpoint, digest)
        self.subject.change()
        self.rows["rollback"].run_peer(self.restore.command)


def measure_sqlite(runs: int, scale: float) -> list[Row]:
    return Contest(
        Sqlite(),
        [Backup("sqlite3 .backup", "sqlite3 data.db '.backup peer.db'", "rm -f peer.db")],
        Step("sqlite3 .restore", "sqlite3 data.db '.restore peer.db'"),
        diff=Step("sqldiff", "sqldiff peer.db data.db"),
    ).measure(runs, scale)


def measure_postgres(runs: int, scale: float) -> list[Row]:
    server = Postgres()
    # For a database of this size, FILE_COPY is the faster strategy.
    clone = "CREATE DATABASE peer TEMPLATE bench STRATEGY FILE_COPY"
    return Contest(
        server,
        [Backup("pg_dump -Fc", f"pg_dump -Fc -f peer.dump {server.url}", "rm -f peer.dump"),
         Backup("pg_dump -Fc -Z0", f"pg_dump -Fc -Z0 -f raw.dump {server.url}", "rm -f raw.dump"),
         Backup("CREATE DATABASE … TEMPLATE", f"{server.admin} -c '{clone}'",
                f"{server.admin} -c 'DROP DATABASE IF EXISTS peer'")],
        Step("pg_restore --clean", f"pg_restore --clean -d {server.url} peer.dump"),
    ).measure(runs, scale)


def measure_postgres_tables(runs: int, scale: float) -> list[Row]:
    server = PostgresSmallTables()
    server.fill(scale)
    server.register()
    row = Row(f"{server.title}, nothing changed", [Peer("pg_dump -Fc -Z0")])
    server.rest()
    for _ in range(runs):
        for _ in range(REPEATS):
            server.time_unchanged(row)
        row.run_peer(f"pg_dump -Fc -Z0 -f raw.dump {server.url}")
    return [row]


def measure_mariadb(runs: int, scale: float) -> list[Row]:
    server = Mariadb()
    dump = f"mariadb-dump {server.login} --single-transaction bench >peer.sql"
    return Contest(
        server,
        [Backup("mariadb-dump", dump, "rm -f peer.sql")],
        Step("mariadb < dump", f"mariadb {server.login} bench <peer.sql"),
    ).measure(runs, scale)


def measure_duckdb(runs: int, scale: float) -> list[Row]:
    return Contest(
        Duckdb(),
        [Backup("cp && sync", "cp data.duckdb peer.duckdb && sync peer.duckdb",
                "rm -f peer.duckdb")],
        Step("cp && sync", "cp peer.duckdb data.duckdb && sync data.duckdb"),
    ).measure(runs, scale)


def measure_tree(runs: int, scale: float) -> list[Row]:
    git = ("GIT_CONFIG_GLOBAL=/dev/null git --git-dir=peer.git --work-tree=tree -c user.name=bench"
           " -c user.email=bench@example.invalid -c gc.auto=0")
    restic = "RESTIC_PASSWORD=bench restic -q --repo peer.restic --cache-dir peer.cache"
    return Contest(
        Tree(),
        [Backup("git add -A && git commit",
                f"{git} add -A && {git} commit --allow-empty -qm step",
                "rm -rf peer.git; git init -q --bare peer.git", incremental=True),
         Backup("restic backup", f"{restic} backup tree",
                f"rm -rf peer.restic peer.cache; {restic} init", incremental=True)],
        Step("git reset --hard && git clean -fd", f"{git} reset -q --hard && {git} clean -qfd"),
    ).measure(runs, scale)


def measure_mcp(runs: int, _scale: float) -> list[Row]:
    say("MCP")
    script = shlex.quote(str(Path(__file__).with_name("mcp.js")))
    rows = []
    for engine, lives in json.loads(shell(f"node {script} {runs * MCP_RUNS}")).items():
        ours, theirs = lives["agents"], lives["dbhub"]
        for figure, work in (("start", "start to first result"), ("large", "10,000 × 8 result")):
            peer = Peer("dbhub", [life[figure] for life in theirs],
                        max(life["peak"] for life in theirs))
            rows.append(Row(f"MCP on {engine}, {work}", [peer],
                            times=[life[figure] for life in ours],
                            peak_bytes=max(life["peak"] for life in ours)))
    return rows
