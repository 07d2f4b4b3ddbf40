"""The worked example of docs/guide/writing-an-agent.md, against a real MariaDB or MySQL."""

import json
import os
import secrets
import subprocess
import unittest
from pathlib import Path

SOURCE = Path(__file__).parents[2]


def as_root(script):
    subprocess.run([os.environ["AGENTS_TEST_MYSQL_CLIENT"], "--no-defaults", "--user=root",
                    "--socket=" + os.environ["AGENTS_TEST_MYSQL_SOCKET"]],
                   input=script.encode(), check=True)


class Example(unittest.TestCase):
    def call(self, method, **params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        print(json.dumps(request), file=self.agent.stdin, flush=True)
        reply = json.loads(self.agent.stdout.readline())
        self.assertNotIn("error", reply)
        return reply["result"]

    def test_the_page_shows_the_code_that_is_built(self):
        code = (SOURCE / "examples/agent/main.cpp").read_text().split("\n\n", 1)[1]
        self.assertIn(code, (SOURCE / "docs/guide/writing-an-agent.md").read_text())

    def test_a_profile_alone_browses_queries_and_switches(self):
        name = "example_" + secrets.token_hex(6)
        other = f"`{name}``2`"
        self.addCleanup(as_root, f"DROP USER {name}; DROP DATABASE {name}; DROP DATABASE {other}")
        as_root(f"""CREATE DATABASE {name}; CREATE DATABASE {other};
            CREATE USER {name} IDENTIFIED BY 'a;b';
            GRANT ALL ON {name}.* TO {name}; GRANT ALL ON {other}.* TO {name};
            CREATE TABLE {name}.pets (id INT PRIMARY KEY, price DECIMAL(6,2));
            INSERT INTO {name}.pets VALUES (1, 1.5), (2, NULL);
            CREATE TABLE {other}.pets (legs INT); INSERT INTO {other}.pets VALUES (4)""")
        self.agent = self.enterContext(subprocess.Popen(
            [Path(os.environ["AGENTS_BIN_DIR"], "dbx-agent-example")],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"))
        self.assertEqual(json.loads(self.agent.stdout.readline()), {"ready": True})
        self.call("connect", host="127.0.0.1", port=int(os.environ["AGENTS_TEST_MYSQL_PORT"]),
                  database=name, username=name, password="a;b")

        self.assertEqual(self.call("connection_info")["identifierQuote"], "`")
        self.assertIn(name, [each["name"] for each in self.call("list_databases")])
        self.assertEqual([each["name"] for each in self.call("list_tables")], ["pets"])
        self.assertEqual([(each["name"], each["is_primary_key"])
                          for each in self.call("get_columns", table="pets")],
                         [("id", True), ("price", False)])
        self.assertEqual(self.call("list_triggers", table="pets"), [])
        self.assertIn("PRIMARY KEY (`id`)", self.call("get_table_ddl", table="pets"))

        query = "SELECT * FROM pets ORDER BY 1;"
        self.assertEqual(self.call("execute_query", sql=query, schema=name + "`2")["rows"], [[4]])
        capped = self.call("execute_query", sql=query, maxRows=1)
        self.assertEqual((capped["rows"], capped["truncated"]), ([[1, "1.50"]], True))
