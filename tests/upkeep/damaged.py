"""Harm to a state folder, and the judges of what is left."""

import hashlib
import json
import shutil
import subprocess

from project import FolderTest

RECORD_HEADER = 40


def flip_bit(file, bit):
    data = bytearray(file.read_bytes())
    data[bit // 8] ^= 1 << (bit % 8)
    file.write_bytes(data)


def files_in(folder):
    return {str(file.relative_to(folder)): hashlib.sha256(file.read_bytes()).hexdigest()
            for file in folder.rglob("*") if file.is_file()}


def dump_of(database):
    return subprocess.run(["sqlite3", database, ".dump"], capture_output=True, text=True,
                          check=True).stdout


class DamageTest(FolderTest):
    def checkpoint(self, selector="shop"):
        return self.sh(f"agents checkpoint {selector}").strip()

    def lose(self, data):
        """Damages the chunk with these bytes. Its record comes before any link to it."""
        name = hashlib.sha256(data).digest()
        for pack in sorted(self.packs(), key=lambda each: each.stat().st_mtime_ns):
            if (start := pack.read_bytes().find(name)) >= 0:
                return flip_bit(pack, (start + RECORD_HEADER) * 8)
        return self.fail("no pack has that chunk")

    def verify(self, options=""):
        result = self.attempt(f"agents verify --json {options}")
        report = json.loads(result.stdout)
        self.assertIn("damage", report, result.stdout + result.stderr)
        self.assertEqual(result.returncode, int(bool(report["damage"] or report["lost_secrets"])))
        return report | {"stderr": result.stderr}

    def parts(self, options=""):
        """By checkpoint."""
        return {each["checkpoint_id"]: each["parts"] for each in self.verify(options)["damage"]}

    def export(self, when, resource):
        """Where it was written, or None if that was refused."""
        target = self.scratch / "exported"
        shutil.rmtree(target, ignore_errors=True)
        result = self.attempt(f"agents export {when} --resource {resource} --to {target}/it")
        self.assertIn(result.returncode, (0, 1), result.stderr)
        return None if result.returncode else target / "it"
