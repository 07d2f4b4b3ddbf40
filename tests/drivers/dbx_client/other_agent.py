"""Somebody else's DBX agent: it serves a SQLite file without saying so, and misbehaves on request.

Usage: other_agent.py VERSION [METHOD=FAULT]...

Version 0 knows no handshake, and version 1 only the methods that a host cannot do without.
Version 2 adds sessions and manual transactions. Each request is appended to `requests.log`.
"""

import json
import os
import sqlite3
import sys
import time

VERSION = int(sys.argv[1])
FAULTS = dict(word.split("=", 1) for word in sys.argv[2:])


class Refusal(Exception):
    pass


class Agent:
    def __init__(self):
        self.db = None
        self.cursor = None
        self.ahead = None

    def handshake(self, _):
        capabilities = ["query"] + (["multi_session"] if VERSION == 2 else [])
        return {"protocolVersion": VERSION, "agentProtocolVersion": VERSION,
                "capabilities": capabilities}

    def connect(self, params):
        if params["password"] == "hunter2":
            raise Refusal("wrong password hunter2")
        self.db = sqlite3.connect(params["database"], isolation_level=None)
        return {"ok": True}

    def disconnect(self, _):
        self.db.close()
        return {"ok": True}

    def shutdown(self, _):
        return {"ok": True}

    def list_tables(self, _):
        rows = self.db.execute("SELECT name, upper(type) FROM sqlite_schema"
                               " WHERE type IN ('table', 'view') ORDER BY name DESC")
        return [{"name": name, "table_type": kind} for name, kind in rows]

    def get_columns(self, params):
        rows = self.db.execute("SELECT * FROM pragma_table_info(?)", [params["table"]])
        return [{"name": name, "data_type": kind, "is_nullable": not required,
                 "is_primary_key": key > 0, "column_default": default}
                for _, name, kind, required, default, key in rows]

    def list_indexes(self, params):
        rows = self.db.execute("SELECT * FROM pragma_index_list(?)", [params["table"]]).fetchall()
        columns = "SELECT name FROM pragma_index_info(?)"
        return [{"name": name, "is_unique": bool(unique), "is_primary": origin == "pk",
                 "columns": [column for column, in self.db.execute(columns, [name])]}
                for _, name, unique, origin, _ in rows]

    def list_foreign_keys(self, params):
        rows = self.db.execute("SELECT * FROM pragma_foreign_key_list(?)", [params["table"]])
        return [{"name": f"fk{row[0]}", "ref_table": row[2], "column": row[3], "ref_column": row[4]}
                for row in rows]

    def list_triggers(self, params):
        rows = self.db.execute("SELECT name FROM sqlite_schema"
                               " WHERE type = 'trigger' AND tbl_name = ?", [params["table"]])
        return [{"name": name, "event": "INSERT", "timing": "AFTER"} for name, in rows]

    def execute_query(self, params):
        return self.execute_query_page({**params, "pageSize": params["maxRows"]})

    def execute_query_page(self, params):
        self.cursor = self.db.execute(params["sql"])
        self.ahead = self.cursor.fetchone()
        return self.fetch_query_page(params)

    def fetch_query_page(self, params):
        rows = []
        while self.ahead is not None and len(rows) < params["pageSize"]:
            rows.append(self.ahead)
            self.ahead = self.cursor.fetchone()
        return {"columns": [column[0] for column in self.cursor.description or []], "rows": rows,
                "affected_rows": max(self.cursor.rowcount, 0), "execution_time_ms": 0,
                "has_more": self.ahead is not None, "session_id": "c"}

    def close_query_session(self, _):
        self.cursor.close()
        return True

    def execute_transaction(self, params):
        self.db.execute("BEGIN")
        with self.db:
            changed = sum(max(self.db.execute(sql).rowcount, 0) for sql in params["statements"])
        return {"columns": [], "rows": [], "affected_rows": changed, "execution_time_ms": 0}


class SessionAgent(Agent):
    open_session = Agent.connect
    close_session = Agent.disconnect
    connect = disconnect = None

    def cancel_session(self, _):
        return {"ok": True}

    def begin_manual_transaction(self, _):
        self.db.execute("BEGIN")
        return {"ok": True}

    def commit_manual_transaction(self, _):
        self.db.commit()
        return {"ok": True}

    def rollback_manual_transaction(self, _):
        self.db.rollback()
        return {"ok": True}


def say(line):
    print(line, flush=True)


def misbehave(fault, request_id):
    """Returns only if the agent goes on reading requests, having given no proper reply."""
    if fault == "crash":
        sys.exit("out of memory; the password was " + os.environ.get("SECRET", "unknown"))
    while fault == "freeze":
        time.sleep(1000)
    while fault == "flood":
        sys.stdout.write("x" * 65536)
    while fault == "chatter":
        say('{"jsonrpc":"2.0","method":"log"}')
    if fault.startswith("print:"):
        say(fault.removeprefix("print:"))
    if fault.startswith("result:"):
        say(f'{{"id":{request_id},"result":{fault.removeprefix("result:")}}}')


def answer(agent, request):
    name, params = request["method"], request["params"]
    method = getattr(agent, name, None)
    if method is None or (VERSION == 0 and name in ("handshake", "execute_query_page")):
        raise Refusal("Unknown method: " + name)
    if ("agentSessionId" in params) != (VERSION == 2 and name not in ("handshake", "shutdown")):
        raise Refusal("this version has other rules for agentSessionId")
    return method(params)


def main():
    agent = SessionAgent() if VERSION == 2 else Agent()
    with open("requests.log", "a", buffering=1) as log:
        print(json.dumps({"method": "start", "process": os.getpid()}), file=log)
        say("Picked up some runtime options\n")
        misbehave(FAULTS.get("start", ""), None)
        say('{"ready":true}')
        for line in sys.stdin:
            log.write(line)
            request = json.loads(line)
            if request["method"] in FAULTS:
                misbehave(FAULTS[request["method"]], request["id"])
                continue
            try:
                reply = {"result": answer(agent, request)}
            except (Refusal, sqlite3.Error) as error:
                reply = {"error": {"code": -1, "message": str(error)}}
            say(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}))
    misbehave(FAULTS.get("exit", ""), None)


main()
