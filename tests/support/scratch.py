"""Where a test runs the command."""

import fcntl
import os
import tempfile
from contextlib import contextmanager
from pathlib import Path


def wait_for_upkeep(folder):
    """A command may leave upkeep at work in any state folder below this one."""
    for lock in folder.rglob("locks/upkeep"):
        with lock.open() as file:
            fcntl.flock(file, fcntl.LOCK_EX)


@contextmanager
def scratch_folder(parent=None):
    with tempfile.TemporaryDirectory(dir=parent) as name:
        folder = Path(name).resolve()
        try:
            yield folder
        finally:
            wait_for_upkeep(folder)


def bare_environment(home, state):
    """Of the developer's variables, it keeps only the PATH and the sanitizers' options."""
    return {**{name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")},
            "PATH": os.environ["AGENTS_BIN_DIR"] + ":" + os.environ["PATH"],
            "HOME": str(home), "AGENTS_HOME": str(state)}
