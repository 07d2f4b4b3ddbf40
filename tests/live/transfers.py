"""An application that moves money between accounts, at a steady rate.

Usage: transfers.py postgres|pgbouncer|mysql|sqlite, with its connection string or file in $BANK.

It answers each line on its input with one line:
  wait N   once N more transactions have ended
  pause    once no transaction is open; none begins until `resume`
  resume
  report   JSON: the transfers, the errors, the longest stall and the prepared statements
"""

import collections
import itertools
import json
import os
import random
import sqlite3
import sys
import threading
import time

# A sanitizer makes agents many times slower. At the full rate, each stall would leave it more rows
# for the next one.
RATE = 40 if {"ASAN_OPTIONS", "TSAN_OPTIONS"} & os.environ.keys() else 200
CONNECTIONS = 4
ACCOUNTS = 100


class Postgres:
    """psycopg. Behind PgBouncer 1.18 a statement cannot keep a name, so it is sent each time."""

    def __init__(self, pooled):
        import psycopg
        self.link = psycopg.connect(os.environ["BANK"], prepare_threshold=None if pooled else 0)

    def run(self, statement, *values):
        self.last = statement
        return self.link.execute(statement.replace("?", "%s"), values)

    def prepared(self):
        return self.run("SELECT count(*) FROM pg_prepared_statements").fetchone()[0]


class Mysql:
    """MariaDB's ODBC driver. A cursor keeps its last statement prepared on the server."""

    def __init__(self):
        import pyodbc
        self.link = pyodbc.connect(os.environ["BANK"])
        self.cursors = collections.defaultdict(self.link.cursor)

    def run(self, statement, *values):
        self.last = statement
        return self.cursors[statement].execute(statement, *values)

    def prepared(self):
        counts = dict(tuple(row) for row in self.run("SHOW SESSION STATUS LIKE 'Com_stmt_%'"))
        return int(counts["Com_stmt_prepare"]) - int(counts["Com_stmt_close"])


class Sqlite:
    """Python's own module, which waits five seconds for a lock."""

    def __init__(self):
        self.link = sqlite3.connect(os.environ["BANK"], check_same_thread=False)

    def run(self, statement, *values):
        self.last = statement
        return self.link.execute(statement, values)

    def prepared(self):
        return None  # It does not tell.


def transfer(database, source, target):
    amount = random.randint(1, 50)
    found = database.run("SELECT id, balance FROM accounts WHERE id IN (?, ?)", source, target)
    assert len(found.fetchall()) == 2, "an account is missing"
    database.run("INSERT INTO transfers (source, target, amount) VALUES (?, ?, ?)",
                 source, target, amount)
    for account, change in (source, -amount), (target, amount):
        updated = database.run("UPDATE accounts SET balance = balance + ? WHERE id = ?",
                               change, account)
        assert updated.rowcount == 1, "an account was not updated"


def audit(database):
    total, wrong = database.run("SELECT total, wrong FROM audit WHERE total > ?", -1).fetchall()[0]
    assert total == 1000 * ACCOUNTS, f"the total is {total}"
    assert wrong == 0, f"{wrong} balances do not match the transfers"


class Bank:
    def __init__(self, databases):
        self.databases = databases
        self.changed = threading.Condition()
        self.paused = False
        self.open = self.ended = self.transfers = 0
        self.errors = collections.Counter()
        self.longest = 0.0
        self.began = time.monotonic()

    def serve(self, number):
        # Each connection has its own accounts, so the application never deadlocks with itself.
        accounts = range(1 + number, 1 + ACCOUNTS, CONNECTIONS)
        due = time.monotonic()
        for turn in itertools.count(number * 5):
            self.transact(self.databases[number], transfer, *random.sample(accounts, 2))
            if turn % 20 == 0:
                self.transact(self.databases[number], audit)
            due += CONNECTIONS / RATE  # After a stall it catches up, as a queue of requests does.
            time.sleep(max(0, due - time.monotonic()))

    def transact(self, database, work, *arguments):
        with self.changed:
            self.changed.wait_for(lambda: not self.paused)
            self.open += 1
        began, failure = time.monotonic(), None
        try:
            try:
                work(database, *arguments)
                database.link.commit()
            except Exception:
                database.link.rollback()
                raise
        except Exception as error:
            failure = f"{error}, in or after: {database.last}"
        with self.changed:
            self.longest = max(self.longest, time.monotonic() - began)
            self.open -= 1
            self.ended += 1
            self.transfers += work is transfer and not failure
            self.errors.update([failure] if failure else [])
            self.changed.notify_all()

    def wait(self, count):
        goal = self.ended + int(count)
        self.changed.wait_for(lambda: self.ended >= goal)

    def pause(self):
        self.paused = True
        self.changed.wait_for(lambda: self.open == 0)

    def resume(self):
        self.paused = False
        self.changed.notify_all()

    def report(self):
        self.pause()
        return {"transfers": self.transfers,
                "seconds": round(time.monotonic() - self.began, 1),
                "longest_stall_ms": round(self.longest * 1000),
                "errors": [f"{count} times: {text}" for text, count in self.errors.items()],
                "prepared": self.databases[0].prepared()}


def main(kind):
    connect = {"postgres": lambda: Postgres(pooled=False),
               "pgbouncer": lambda: Postgres(pooled=True), "mysql": Mysql, "sqlite": Sqlite}[kind]
    bank = Bank([connect() for _ in range(CONNECTIONS)])
    for number in range(CONNECTIONS):
        threading.Thread(target=bank.serve, args=[number], daemon=True).start()
    for line in sys.stdin:
        command, *arguments = line.split()
        with bank.changed:
            print(json.dumps(getattr(bank, command)(*arguments)), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
