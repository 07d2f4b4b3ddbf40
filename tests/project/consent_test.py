"""An agents.yaml from a repository gets nothing without a yes of its own."""

import os
import socket
import threading

from world import FOLDER_ONLY, Postgres, ProjectTest, Sqlite


class Listener:
    """Counts connections. As 127.1 it is on loopback, and yet counts as another machine."""

    HOST = "127.1"

    def __init__(self, test):
        self.socket = test.enterContext(socket.create_server(("127.0.0.1", 0)))
        test.addCleanup(self.socket.shutdown, socket.SHUT_RDWR)
        self.port = self.socket.getsockname()[1]
        self.connections = 0
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        try:
            while True:
                with self.socket.accept()[0]:
                    self.connections += 1
        except OSError:
            pass


class Consent(ProjectTest):
    def with_resource(self, entry):
        self.write("agents.yaml", FOLDER_ONLY + f"  it: {entry}\n")

    def assert_skipped(self, done, kind, *words):
        planned = done["resources"][1]
        self.assertEqual([each["kind"] for each in planned["consents"]], [kind])
        for word in words:
            self.assertIn(word, planned["problem"])
        self.assertEqual(list(self.registered()), ["shop/src"])

    def test_yes_alone_reaches_no_other_machine(self):
        listener = Listener(self)
        self.with_resource(f"{{type: postgres, host: '{listener.HOST}', port: {listener.port}, "
                           "dbname: d, password-env: CLOUD_KEY}")
        for more in ([], ["--trust", "it"], ["--allow-host", "example.invalid"]):
            self.assert_skipped(self.init(*more, CLOUD_KEY="k"), "host", "$CLOUD_KEY", "'127.1'")
        self.assertIn("'shop/it' is not guarded", self.attention(CLOUD_KEY="k"))
        self.plan("--allow-host", listener.HOST, CLOUD_KEY="k")
        self.assertEqual(listener.connections, 0)
        self.attempt("init", "-y", "--client=none", "--allow-host", listener.HOST, CLOUD_KEY="k")
        self.assertGreater(listener.connections, 0)

    def test_a_trusted_bucket_still_needs_a_yes_for_its_endpoint(self):
        listener = Listener(self)
        self.with_resource("{type: cloud.s3, bucket: files, "
                           f"endpoint: 'http://{listener.HOST}:{listener.port}'}}")
        self.assert_skipped(self.init("--trust", "it"), "host", "connects to '127.1'")
        self.assertEqual(listener.connections, 0)

    def test_the_plan_names_what_a_committed_env_takes_from_the_environment(self):
        listener = Listener(self)
        self.write(".env", "A=${CLOUD_KEY}\n"
                   f"DATABASE_URL=postgres://u:$A@localhost,{listener.HOST}:{listener.port}/d"
                   .replace("localhost", f"localhost:{listener.port}"))
        self.assert_skipped(self.init(CLOUD_KEY="k"), "host", "$CLOUD_KEY")
        self.assertEqual(listener.connections, 0)

    def test_a_yes_holds_until_the_resource_changes(self):
        database, listener = Postgres(self), Listener(self)
        self.write(".env", "DATABASE_URL=" + database.url(host="127.1"))
        self.assertIsNotNone(self.init("--allow-host", "127.1")["checkpoint_id"])
        self.assertEqual(self.init()["steps_for_person"], [])
        self.write(".env", f"DATABASE_URL=postgres://u@{listener.HOST}:{listener.port}/d")
        self.assertIn("--allow-host 127.1", self.init(status=1)["steps_for_person"][0])
        self.agents("checkpoint", status=1)
        self.assertEqual(listener.connections, 0)

    def test_no_program_runs_without_trust(self):
        self.write("server", "#!/bin/sh\ntouch \"$0.ran\"\n").chmod(0o755)
        program = self.root / "server"
        for entry in [f"{{type: lsp, root: ., command: {program}}}",
                      f"{{type: container.devcontainer, workspace-folder: ., "
                      f"docker-path: {program}}}",
                      "{type: odbc, connection-string-env: DSN}",
                      f"{{type: dbx, agent: {program}}}"]:
            self.with_resource(entry)
            self.assert_skipped(self.init(DSN=f"Driver={program}"), "trust", str(program))
            self.attention(DSN=f"Driver={program}")
        self.assertFalse((self.root / "server.ran").exists())
        self.init("--trust", "it")
        self.assertEqual(self.actions(self.init()), {"shop/src": "keep", "shop/it": "keep"})

    def test_no_path_leads_outside_without_trust(self):
        outside = self.scratch / "outside"
        Sqlite(outside / "x.db")
        self.write("../outside/.env", "X=x.db")
        (self.root / "link").symlink_to(outside)
        self.write(".env", f"X=sqlite:///{outside}/x.db")
        server = f"host: 127.0.0.1, port: {self.dead_port()}, dbname: d"
        for entry in ["{type: sqlite, path-env: X, env-file: .env}",
                      "{type: sqlite, path-env: X, env-file: link/.env}",
                      f"{{type: mysql, {server}, password-file: ../outside/.env}}",
                      f"{{type: postgres, {server}, ssl-key: link/key}}",
                      "{type: directory, path: link}", "{type: directory, path: ../outside}"]:
            self.with_resource(entry)
            self.assert_skipped(self.init(), "trust", str(outside))
        self.init("--trust", "it")
        self.assertEqual(self.registered()["shop/it"]["fields"]["path"], str(outside))

    def test_its_files_are_neither_links_to_outside_nor_pipes(self):
        self.write("../compose.yaml", "services: {}")
        self.with_resource("{type: postgres, from: '../compose.yaml:db'}")
        self.assertIn("leads out", self.plan()["resources"][1]["problem"])
        os.mkfifo(self.root / ".env")
        self.with_resource("{type: postgres, connection-string-env: X, env-file: .env}")
        self.assertIn("not a regular file", self.init()["resources"][1]["problem"])
        (self.root / "agents.yaml").unlink()
        (self.root / "agents.yaml").symlink_to("../new")
        self.assertIn("leads out", self.init(status=1)["cause"])
        self.assertFalse((self.scratch / "new").exists())
