"""The story of docs/guide/remotes.md, on MinIO."""

import json
import os
import re
import secrets
import subprocess

from world import PASSWORD, ROOT, Postgres, ProjectTest, output_of

GUIDE = (ROOT / "docs/guide/remotes.md").read_text(encoding="utf-8")
MIGRATION = """
    #!/bin/sh
    psql -X "$DATABASE_URL" -v ON_ERROR_STOP=1 >migrate.log 2>&1 <<'SQL'
    ALTER TABLE users ADD email text;
    DELETE FROM users WHERE name = 'bob';
    ALTER TABLE users ALTER email SET NOT NULL;
    SQL
    """
SHOP = """
    INSERT INTO users VALUES (2, 'bob');
    CREATE TABLE orders (id serial PRIMARY KEY, buyer int REFERENCES users, total numeric);
    INSERT INTO orders (buyer, total) VALUES (1, 9.50);
    CREATE VIEW totals AS SELECT buyer, sum(total) FROM orders GROUP BY buyer;"""


def commands_under(heading):
    section = re.search(f"^### {heading}\n(.*?)^##", GUIDE, re.DOTALL | re.MULTILINE)[1]
    return re.findall("```sh\n(.*?)```", section, re.DOTALL)


class FromCi(ProjectTest):
    def setUp(self):
        super().setUp()
        endpoint = "http://127.0.0.1:" + os.environ["AGENTS_TEST_S3_PORT"]
        self.bucket = "guide-" + secrets.token_hex(5)
        output_of("curl", "-q", "--silent", "--fail", "--noproxy", "*", "-X", "PUT",
                  "--aws-sigv4", "aws:amz:us-east-1:s3", "--user", "test-key-id:test/secret+key",
                  "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", f"{endpoint}/{self.bucket}")
        self.environment.update(
            AGENTS_REMOTE_KEY=secrets.token_hex(16), AWS_ENDPOINT_URL=endpoint,
            AWS_ACCESS_KEY_ID="test-key-id", AWS_SECRET_ACCESS_KEY="test/secret+key")

    def sh(self, script, cwd, status=0, **variables):
        result = subprocess.run(
            ["bash", "-ec", script.replace("s3://checkpoints/", f"s3://{self.bucket}/")],
            cwd=cwd, env={**self.environment, **variables}, stdin=subprocess.DEVNULL,
            capture_output=True, encoding="utf-8", check=False, timeout=120)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        self.assertNotIn(PASSWORD, result.stdout + result.stderr)
        return result.stdout

    def test_the_failed_job_is_seen_and_its_database_restored(self):
        theirs = Postgres(self)
        theirs.sql(SHOP)
        wanted = theirs.dump()
        self.write("migrate", MIGRATION).chmod(0o755)
        (job,) = commands_under("In the job")
        self.sh(job, self.root, status=1, DATABASE_URL=theirs.url(),
                AGENTS_HOME=str(self.scratch / "job-state"))

        desk = self.scratch / "home"
        pull, look = commands_under("Look at it")
        self.assertRegex(self.sh(pull, desk), "team +ci/app, ci/db +after the migration")
        after, before = (each["id"] for each in
                         json.loads(self.sh("agents log --json", desk))["checkpoints"])

        def with_ids(script):
            return script.replace("7f3a9c", before).replace("20b1e4", after)

        shown = self.sh(with_ids(look), desk)
        for expected in ("email", "bob", "migrate.log", "contains null values"):
            self.assertIn(expected, shown)
        self.assertEqual((desk / "failed-job/migrate.log").read_bytes(),
                         (self.root / "migrate.log").read_bytes())
        self.assertEqual(self.registered(cwd=desk), {})

        ours = Postgres(self)
        ours.sql("DROP TABLE users")
        ours.admin(f"ALTER ROLE {ours.name} CREATEDB")
        empty = ours.dump()
        (restore,) = commands_under("Restore it")
        self.addCleanup(self.sh, "agents gc", desk, DATABASE_URL=ours.url())
        self.assertRegex(self.sh(with_ids(restore), desk, DATABASE_URL=ours.url()), r"count\s+1\n")
        self.assertEqual(ours.dump(), [line.replace(theirs.name, ours.name) for line in wanted])
        self.sh("agents undo dev/db", desk, DATABASE_URL=ours.url())
        self.assertEqual(ours.dump(), empty)
