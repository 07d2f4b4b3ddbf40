"""A copy of examples/shop, registered as shop/db and shop/src, and a shell to work on it."""

import shutil
import subprocess
import unittest
from pathlib import Path

from scratch import bare_environment, scratch_folder

ROOT = Path(__file__).resolve().parents[2]


class ShopTest(unittest.TestCase):
    """Needs AGENTS_BIN_DIR, the folder that holds the command."""

    maxDiff = None

    def setUp(self):
        scratch = self.enterContext(scratch_folder())
        self.folder = scratch / "shop"
        shutil.copytree(ROOT / "examples/shop", self.folder)
        self.environment = bare_environment(scratch, scratch / "state")
        self.sh("sqlite3 shop.db < schema.sql\n"
                "agents resource add sqlite shop/db --path shop.db\n"
                "agents resource add directory shop/src --path src")

    def attempt(self, script, stdin="", shell=("bash", "-ec"), **variables):
        return subprocess.run([*shell, script], input=stdin, cwd=self.folder, umask=0o022,
                              env={**self.environment, **variables}, capture_output=True,
                              encoding="utf-8", check=False)

    def sh(self, script, stdin="", status=0, **variables):
        result = self.attempt(script, stdin, **variables)
        self.assertEqual(result.returncode, status, f"{script}\n{result.stderr}")
        return result.stdout

    def sql(self, script):
        self.sh("sqlite3 -bail shop.db", script)

    def dump(self):
        return self.sh("sqlite3 shop.db .dump")
