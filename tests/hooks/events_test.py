"""Gives each client's events to the commands that `init` has installed."""

import json
import os
import re
import shutil
import socket

import events
from world import SqliteProjectTest, write

WIPE = 'sqlite3 "$DB" "DELETE FROM users"'
NOTE = r"deleted 3 rows of users(?s:.*)agents revert (\w+)"


class HookTest(SqliteProjectTest):
    client = events.Claude()

    def setUp(self):
        super().setUp()
        self.init(self.client.name)
        self.model, self.person = [], []  # What they were told.
        self.settings = self.client.file and json.loads((self.root / self.client.file).read_text())

    def call(self, tool, **arguments):
        return f"call{next(events.SERIAL)}", tool, arguments

    def shell(self, command):
        return self.call(self.client.shell, command=command)

    def send(self, phase, event, folder=None, **variables):
        command = (self.client.command(self.settings, phase) if self.settings
                   else "agents hook opencode")
        text = event if isinstance(event, str) else json.dumps(event)
        return self.attempt(["/bin/sh", "-c", command], text, folder or self.subfolder, **variables)

    def fire(self, phase, call=None, folder=None, **fields):
        event = self.client.event(phase, folder or self.subfolder, call, **fields)
        result = self.send(phase, event, folder)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        reply = json.loads(result.stdout or "{}")
        self.model += filter(None, [self.client.for_model(phase, reply)])
        self.person += filter(None, [self.client.for_person and self.client.for_person(reply)])

    def perform(self, call, command, end="after"):
        self.fire("before", call)
        self.attempt(command)
        self.fire(end, call)

    def run_command(self, command, end="after"):
        self.perform(self.shell(command), command, end)

    def assert_blocked(self, reason, event=None, **variables):
        event = event or self.client.event("before", self.subfolder, self.shell(WIPE))
        result = self.send("before", event, **variables)
        self.assertEqual(result.returncode, 2, result)
        self.assertIn(reason, self.client.reason(result))

    def assert_told(self, pattern):
        self.assertRegex("\n".join(self.model), pattern)
        if self.client.for_person:
            self.assertRegex("\n".join(self.person), pattern)

    def add_server(self, port):
        self.sh(f"agents resource add postgres shop/pg --host 127.0.0.1 --port {port} --dbname a")


class EveryClient:
    def test_damage_is_a_step_that_is_told_and_can_be_reverted(self):
        wanted = self.dump()
        self.fire("prompt", prompt="Tidy up")
        self.run_command("ls")
        self.run_command("echo new > new.txt")
        self.assertEqual(self.model + self.person, [])
        self.run_command(WIPE)
        self.assertEqual(len(self.model), 1)
        self.fire("stop")
        self.assert_told(NOTE)
        self.assertEqual(len(self.model), 1)
        self.assertNotIn("Wilhelmina", self.model[0])
        self.assertEqual([(each["kind"], each["command"], each["session"], each["prompt"])
                          for each in self.steps()],
                         [("command", command, "s1", "Tidy up")
                          for command in ("echo new > new.txt", WIPE)])
        self.sh(f"agents revert {re.search(NOTE, self.model[0])[1]} --yes")
        self.assertEqual(self.dump(), wanted)

    def test_a_command_that_fails_is_told_too(self):
        self.run_command(WIPE + "; false", end="failure")
        self.run_command("ls")
        self.assertEqual(self.commands(), [WIPE + "; false"])
        self.assert_told(NOTE)

    def test_a_call_whose_end_never_comes_ends_with_the_turn(self):
        self.fire("before", self.shell(WIPE))
        self.sh(WIPE)
        self.fire("stop")
        self.assertEqual(self.commands(), [WIPE])
        self.fire("prompt", prompt="Go on")
        self.run_command("ls")
        self.assert_told(NOTE)

    def test_edits_and_other_tools_are_steps_without_their_content(self):
        patch = "*** Begin Patch\n*** Add File: a.txt\n+swordfish\n*** End Patch"
        arguments = ({"command": patch} if self.client.edit == "apply_patch"
                     else {"file_path": "a.txt", "content": "swordfish"})
        self.perform(self.call(self.client.edit, **arguments), "echo swordfish > a.txt")
        self.perform(self.call(self.client.other_mcp, sql="DELETE FROM users", key="sesame"), WIPE)
        self.perform(self.call("Novel", data="swordfish"), "rm a.txt")
        for tool in filter(None, [self.client.read, self.client.our_mcp]):
            self.perform(self.call(tool, path="a.txt"), "true")
        self.assertEqual([(step["kind"], step["command"]) for step in self.steps("--all")],
                         [("edit", f"{self.client.edit} a.txt"),
                          ("tool", f"{self.client.other_mcp} DELETE FROM users"),
                          ("tool", "Novel")])

    def test_a_server_that_is_down_blocks_nothing_and_is_told(self):
        with socket.socket() as unused:
            unused.bind(("127.0.0.1", 0))
            self.add_server(unused.getsockname()[1])
            self.run_command(WIPE)
            self.fire("stop")
        self.assert_told("shop/pg")
        self.assertEqual(self.commands(), [WIPE])

    def test_any_other_failure_blocks_all_but_a_plain_call_of_agents(self):
        write(self.state / "FORMAT", "agents state format 99\n")
        self.assert_blocked("newer")
        self.fire("before", self.shell("agents doctor 'a;b'"))
        self.fire("after", self.shell("agents doctor 'a;b'"))
        self.assertIn("not guarded", self.model[-1])

    def test_a_clone_that_was_never_set_up_says_so(self):
        shutil.rmtree(self.state)
        self.run_command("ls")
        self.assert_told("Nothing is guarded.*agents init")

    def test_a_malformed_event_blocks(self):
        self.assert_blocked("not a JSON object", '{"tool_name": ')


class WithCommands(EveryClient):
    def test_a_missing_or_crashing_program_blocks(self):
        tools = self.scratch / "tools"
        tools.mkdir()
        (tools / "sh").symlink_to("/bin/sh")
        self.assert_blocked("not on the PATH", PATH=str(tools))
        write(tools / "agents", "#!/bin/sh\nkill -KILL $$\n")
        (tools / "agents").chmod(0o755)
        self.assert_blocked("crashed", PATH=str(tools))
        # Status 2 would keep the model from ever stopping.
        self.assertEqual(self.send("stop", {}, PATH=str(tools)).returncode, 1)


class Claude(WithCommands, HookTest):
    client = events.Claude()


class Codex(WithCommands, HookTest):
    client = events.Codex()


class Gemini(WithCommands, HookTest):
    client = events.Gemini()

    def use_the_users_hook(self):
        self.settings = json.loads((self.home / ".gemini/settings.json").read_text())

    def test_two_hooks_that_get_one_event_make_one_step(self):
        call, projects = self.shell(WIPE), self.settings
        self.use_the_users_hook()
        users, replies = self.settings, []
        for phase in ("before", "after"):
            event = self.client.event(phase, self.root, call)
            for self.settings in (projects, users):
                replies.append(self.send(phase, event).stdout)
            self.sh(WIPE)
        self.assertEqual(self.commands("--all"), [WIPE])
        self.assertEqual([bool(reply) for reply in replies], [False, False, True, False])

    def test_the_users_hook_does_nothing_outside_a_project(self):
        self.use_the_users_hook()
        write(self.home / "agents.yaml", "researcher:\n  role: Another tool's file\n")
        self.fire("before", self.shell("ls"), folder=self.home)
        write(self.state / "FORMAT", "agents state format 99\n")
        self.fire("before", self.shell("ls"), folder=self.home)
        self.assertEqual(self.model + self.person, [])
        self.assert_blocked("newer")
        self.environment["PATH"] = str(self.home)
        for phase in ("prompt", "before", "after", "stop"):
            self.fire(phase, self.shell("ls"), folder=self.scratch)
        self.assert_blocked("not on the PATH")


class Copilot(WithCommands, HookTest):
    client = events.Copilot()


class Cursor(WithCommands, HookTest):
    client = events.Cursor()


class OpenCode(EveryClient, HookTest):
    client = events.OpenCode()


class AnyClient(HookTest):
    def test_the_project_is_found_from_elsewhere_and_without_its_file(self):
        self.environment["CLAUDE_PROJECT_DIR"] = str(self.subfolder)
        self.run_command("rm agents.yaml")
        self.fire("before", call := self.shell(WIPE), folder=self.home)
        self.sh(WIPE)
        self.fire("after", call, folder=self.home)
        self.assertEqual(self.commands(), ["rm agents.yaml", WIPE])

    def test_overlapping_commands_are_both_recorded(self):
        first, second = self.shell(WIPE), self.shell("touch new")
        self.fire("before", first)
        self.fire("before", second)
        self.sh(WIPE)
        self.fire("after", first)
        self.sh("touch new")
        self.fire("after", second)
        self.assertEqual(self.commands(), [WIPE, "touch new"])

    def test_a_stop_is_not_put_off_twice(self):
        self.fire("before", self.shell(WIPE))
        self.sh(WIPE)
        self.fire("stop", stop_hook_active=True)
        self.assertEqual(self.model, [])
        self.fire("prompt", prompt="Go on")
        self.assert_told(NOTE)

    def test_the_agent_can_take_back_what_it_was_told_of(self):
        wanted = self.dump()
        self.run_command(WIPE)
        self.run_command(f"agents revert {re.search(NOTE, self.model[0])[1]}")
        self.assertEqual(self.dump(), wanted)
        self.assertEqual(len(self.model), 1)

    def test_no_credential_or_file_content_is_kept_or_told(self):
        self.fire("prompt", prompt="Use postgres://app:swordfish@localhost/shop")
        self.run_command("cat > notes <<'END'\nswordfish\nEND\nsqlite3 shop.db <<END\nVACUUM;\nEND")
        self.perform(self.call("write_stdin", chars="swordfish\n"), "touch typed")
        self.fire("before", self.shell(f"PGPASSWORD=swordfish {WIPE}"))
        self.run_command(WIPE)
        self.fire("stop")
        self.assertEqual(self.commands()[0],
                         "cat > notes <<'END'\n…\nEND\nsqlite3 shop.db <<END\nVACUUM;\nEND")
        self.assert_told(NOTE)
        self.assertNotIn("swordfish", self.sh("agents steps --all --json; agents log --json")
                         + str(self.model + self.person))
        self.sh("grep -r swordfish $AGENTS_HOME/catalog.db* $AGENTS_HOME/scratch", status=1)

    def test_only_one_plain_call_of_agents_escapes_a_block(self):
        write(self.state / "FORMAT", "agents state format 99\n")
        for command in ["agents log; rm a", "agents log && rm a", "agents log > a", "agentsmith",
                        "agents log\nrm a", 'agents log "$(rm a)"', "agents log `rm a`",
                        "agents log \\' ; rm a \\'", "agents log #'\nrm a #'", "A=1 agents log"]:
            self.assert_blocked("newer", self.client.event("before", self.root,
                                                           self.shell(command)))

    def test_it_blocks_before_the_client_would_give_up(self):
        with socket.create_server(("127.0.0.1", 0)) as silent:
            self.add_server(silent.getsockname()[1])
            event = json.dumps(self.client.event("before", self.root, self.shell(WIPE)))
            result = self.attempt("agents hook claude --timeout 0.3", event)
        self.assertEqual(result.returncode, 2)
        self.assertIn("took too long", result.stderr)
        limit = re.search(r"default (\d+)\)", self.sh("agents hook --help | grep ' --timeout'"))[1]
        self.assertLess(int(limit) + 10,
                        self.settings["hooks"]["PreToolUse"][0]["hooks"][0]["timeout"])

    def test_odd_events_are_answered(self):
        for text, reason in [(" ", "empty"), ("[]", "not a JSON object"), ("{}", "does not say"),
                             ('{"hook_event_name": "PreToolUse"}', "names no tool")]:
            self.assert_blocked(reason, text)
        self.assertIn("larger than 64 MiB", self.attempt("agents hook claude </dev/zero").stderr)
        self.assertEqual(self.sh("agents hook claude", '{"hook_event_name": "Novel"}'), "")
        self.assertIn("did you mean 'claude'", self.attempt("agents hook claud").stderr)
        self.fire("before", call := self.shell(WIPE))
        self.sh(WIPE)
        # Half of a character, a stray byte, and nesting without end.
        odd = '"\\ud83d ' + os.fsdecode(b"\xff") + '", "more": ' + "[" * 50000 + "]" * 50000
        event = json.dumps(self.client.event("after", self.root, call, tool_response="ODD"))
        self.assertRegex(self.send("after", event.replace('"ODD"', odd)).stdout, NOTE)

    def test_copilot_and_cursor_may_run_these_hooks_too(self):
        copilot = {"session_id": "s1", "timestamp": "2027", "cwd": str(self.root),
                   "hook_event_name": "PostToolUse", "tool_name": "Bash",
                   "tool_input": {"command": "wipe"}}
        cursor = events.Cursor().event("after", self.root, self.call("Shell", command="wipe"))
        for name, event, key, table in [("copilot", copilot, "additionalContext", "users"),
                                        ("cursor", cursor, "additional_context", "orders")]:
            self.send("before", {**event, "hook_event_name": "PreToolUse"})
            self.sh(f"sqlite3 shop.db 'DELETE FROM {table}'")
            self.assertIn(table, json.loads(self.send("after", event).stdout)[key])
            self.init(name)
            known = self.commands("--all")
            self.assertEqual(json.loads(self.send("after", event).stdout or "{}"), {})
            self.assertEqual(self.commands("--all"), known)
