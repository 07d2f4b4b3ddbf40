"""A user who is not root, with a home folder outside the checkout."""

import os
import pwd
import subprocess
import tempfile
import unittest
from pathlib import Path

from scratch import scratch_folder

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["AGENTS_BUILD_DIR"])
PACKAGES = Path(os.environ["AGENTS_PACKAGE_DIR"])


def run(*command, **options):
    """Runs a command as whoever runs the tests, and returns its output."""
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)
    if result.returncode != 0:
        raise AssertionError(f"{command} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def package(pattern):
    (path,) = PACKAGES.glob(pattern)
    return path


def unpack_deb(folder):
    """Returns the prefix."""
    run("dpkg-deb", "--extract", package("*.deb"), folder)
    return folder / "usr"


def unpack_tarball(folder):
    """Returns the prefix."""
    folder.mkdir()
    run("tar", "-xzf", package("*.tar.gz"), "-C", folder, "--strip-components=1")
    return folder


class UserTest(unittest.TestCase):
    """A subclass has install(folder), which returns the prefix: the folder that holds bin."""

    maxDiff = None

    @classmethod
    def setUpClass(cls):
        os.umask(0o022)
        cls.scratch = cls.enterClassContext(scratch_folder())
        cls.scratch.chmod(0o755)
        cls.account = {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            cls.account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        cls.prefix = cls.install(cls.scratch / "installed")

    @classmethod
    def give_to_user(cls, folder):
        if cls.account:
            run("chown", "-R", f"{cls.account['user']}:{cls.account['group']}", folder)

    def setUp(self):
        self.home = Path(tempfile.mkdtemp(dir=self.scratch))
        self.give_to_user(self.home)
        self.environment = {"PATH": f"{self.prefix}/bin:/usr/bin:/bin", "HOME": str(self.home),
                            "LANG": "C.UTF-8", "PREFIX": str(self.prefix)}
        self.assertNotEqual(self.sh("id -u"), "0\n")

    def sh(self, script):
        return run("bash", "-euo", "pipefail", "-c", script, cwd=self.home, env=self.environment,
                   stdin=subprocess.DEVNULL, **self.account)

    def check_story(self, examples):
        self.assertIn("as they were before the rollback",
                      self.sh(f'"{examples}/story.sh" "$PREFIX/bin"'))

    def check_duckdb(self):
        query = "agents resource query shop/db 'SELECT sum(total) AS s FROM orders' --format csv"
        checkpoint = self.sh("""
            agents resource add duckdb shop/db --path shop.duckdb --allow-missing
            agents resource write shop/db --data 'CREATE TABLE orders AS
                                                  SELECT range AS total FROM range(10)' >&2
            agents checkpoint shop""").strip()
        self.sh("agents resource write shop/db --data 'DELETE FROM orders WHERE total > 6'")
        self.assertIn("3 rows deleted", self.sh(f"agents diff {checkpoint}"))
        self.sh(f"agents rollback {checkpoint}")
        self.assertEqual(self.sh(query).split(), ["s", "45"])
        self.sh("agents undo shop; agents verify")
        self.assertEqual(self.sh(query).split(), ["s", "21"])
