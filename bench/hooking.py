"""One whole hook call while nothing changes, beside what a prompt's git integration costs."""

import json
import shlex
import time
from pathlib import Path

from measuring import Peer, Row, expect, say, shell
from subjects import Postgres, Tree

CALLS = 5  # In each run. A call has two hooks, and each is timed.
SETTINGS = """name: bench
resources:
  src: {type: directory, path: tree, exclude: [node_modules/, .venv/, __pycache__/, "*.log"]}
  db: {type: postgres, connection-string-env: DATABASE_URL, env-file: .env}
"""
GIT = ("GIT_CONFIG_GLOBAL=/dev/null git --git-dir=peer.git --work-tree=tree -c user.name=bench"
       " -c user.email=bench@example.invalid -c gc.auto=0")


def _hook(event: str, call: str) -> str:
    """Writes the event as Claude Code sends it, and returns the command that takes it."""
    Path("event.json").write_text(json.dumps({
        "hook_event_name": event, "session_id": "bench", "cwd": str(Path.cwd()),
        "tool_name": "Bash", "tool_use_id": call, "tool_input": {"command": "ls"},
        "tool_response": {}}))
    return "agents hook claude <event.json"


def measure_hook(runs: int, scale: float) -> list[Row]:
    server, tree = Postgres(), Tree()
    server.fill(scale)
    tree.fill(scale)
    Path("agents.yaml").write_text(SETTINGS)
    Path(".env").write_text(f"DATABASE_URL={shlex.split(server.url)[0]}\n")
    shell("agents init --yes --client claude")
    shell(f"git init -q --bare peer.git && {GIT} add -A && {GIT} commit -qm all && {GIT} status")
    time.sleep(0.1)  # A pack that has only just been written is read back by every checkpoint.
    for event in ("PreToolUse", "PostToolUse"):
        shell(_hook(event, "first"))

    row = Row("Hook, nothing changed", [Peer("git status")], server.size + tree.size)
    for run in range(runs):
        say(f"Hook: run {run + 1} of {runs}")
        for call in range(CALLS):
            for event in ("PreToolUse", "PostToolUse"):
                expect("agents:" in row.run_ours(_hook(event, f"{run}.{call}")), False,
                       "a warning in the hook's reply")
                expect(row.run_peer(f"{GIT} status --porcelain"), "", "git's changes")
    return [row]
