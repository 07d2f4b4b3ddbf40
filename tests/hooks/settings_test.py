"""What `init` does to the clients' settings."""

import json
import shutil
import tomllib

from world import CLIENTS, SqliteProjectTest, write

THEIR_HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": "./lint"}]}
THEIRS = {"zeta": "é // no comment", "hooks": {"PreToolUse": [THEIR_HOOK], "Stop": []}, "a": 1.5}
GEMINI = """\
// Mine
{
\t"theme": "dark", /* a comma, and a } */
\t"mcpServers": {
\t\t"pg": {"command": "pg-mcp"} // The last
\t}
\t// The end
}"""
CODEX = '# Mine\nmodel = "a"\n\n[mcp_servers.pg]\nargs = [\n  "x",\n]  # The last\n'
# Each as people or their tools save it.
SAMPLES = [
    {".claude/settings.local.json": json.dumps(THEIRS, indent=4, ensure_ascii=False) + "\n",
     ".mcp.json": '{"mcpServers": {}}', ".gemini/settings.json": GEMINI,
     "../home/.gemini/settings.json": GEMINI + "\n", ".codex/config.toml": CODEX,
     ".codex/hooks.json": json.dumps(THEIRS, separators=(",", ":")),
     ".cursor/hooks.json": '{\n  "version": 1,\n  "hooks": {}\n}\n',
     ".github/hooks/theirs.json": "{}", ".github/workflows/ci.yml": "",
     "opencode.jsonc": '{\n  "mcp": {\n    "pg": {}, // Mine\n  },\n}\n'},
    {".claude/settings.local.json": "\ufeff" + json.dumps(THEIRS, indent=2).replace("\n", "\r\n"),
     ".gemini/settings.json": GEMINI.replace("\n", "\r\n"), ".codex/hooks.json": "{}\n",
     ".codex/config.toml": CODEX.strip().replace("\n", "\r\n"), "opencode.json": "{ }"},
    {}]


def is_subsequence(part, whole):
    rest = iter(whole)
    return all(byte in rest for byte in part)


class Settings(SqliteProjectTest):
    def files(self):
        return {path: path.is_file() and (path.read_bytes(), path.stat().st_mode)
                for folder in (self.root, self.home) for path in folder.rglob("*")
                if ".git" not in path.parts and path.name != "agents.yaml"}

    def attention(self):
        return self.attempt("agents status").stdout

    def test_the_rest_stays_and_removal_leaves_each_file_as_it_was(self):
        for sample in reversed(SAMPLES):
            for name, text in sample.items():
                write(self.root / name, text)
                (self.root / name).chmod(0o640)
            before = self.files()
            self.init(*CLIENTS, flags="--mcp")
            installed = self.files()
            for path, (text, mode) in ((path, old) for path, old in before.items() if old):
                self.assertTrue(is_subsequence(text, installed[path][0]), path)
                self.assertEqual(installed[path][1], mode)
                if b"\r\n" in text and path.name != "shop.db":
                    self.assertNotRegex(installed[path][0], rb"[^\r]\n")
            self.assertNotIn("hooks of", self.attention())
            self.init(*CLIENTS, flags="--mcp")
            self.assertEqual(self.files(), installed)
            self.init(flags="--remove")
            self.assertEqual(self.files(), before)
            for name in sample:
                (self.root / name).unlink()

    def test_files_fit_any_clone_and_pass_variables_on(self):
        before = self.files()
        self.assertIn("/hooks", self.init(*CLIENTS, flags="--mcp"))
        for path, new in self.files().items():
            if new and path not in before:
                self.assertNotRegex(new[0].decode(), f"shop|{self.scratch}")
        config = tomllib.loads((self.root / ".codex/config.toml").read_text())
        self.assertIn("AGENTS_HOME", config["mcp_servers"]["agents"]["env_vars"])

    def test_a_link_stays_a_link(self):
        target, link = self.home / "dotfiles/gemini.json", self.home / ".gemini/settings.json"
        write(target, GEMINI)
        link.parent.mkdir()
        link.symlink_to(target)
        self.init("gemini")
        self.assertTrue(link.is_symlink())
        self.assertIn("agents hook gemini", target.read_text())

    def test_a_file_that_its_client_cannot_read_is_refused_and_left(self):
        for client, name, text, words in [
                ("claude", ".claude/settings.local.json", '{\n"key": swordfish\n}', "line 2"),
                ("claude", ".claude/settings.local.json", "{\n\n// A\n}", "line 3(?s:.*)comment"),
                ("claude", ".claude/settings.local.json", '{\n"hooks": []}', "line 2(?s:.*)object"),
                ("claude", ".mcp.json", "[" * 5000, "nested"),
                ("gemini", ".gemini/settings.json", '{"a": 1,\n}', "line 1(?s:.*)comma"),
                ("codex", ".codex/hooks.json", "\ufeff{}", "byte-order mark"),
                ("codex", ".codex/config.toml", 'a = 1\nkey = "swordfish\n', "line 2"),
                ("codex", ".codex/config.toml", "mcp_servers = {pg = {}}\n", "tables"),
                ("opencode", ".opencode/plugins/agents.js", "// Mine\n", "another plugin")]:
            write(self.root / name, text)
            before = self.files()
            result = self.attempt(f"agents init --yes --mcp --client {client}")
            self.assertEqual(result.returncode, 1, name)
            self.assertRegex(result.stderr, f"{name}(?s:.*){words}")
            self.assertNotIn("swordfish", result.stderr)
            self.assertEqual(self.files(), before)
            (self.root / name).unlink()

    def test_what_the_person_adds_later_stays(self):
        self.init("claude", "codex", flags="--mcp")
        path, config = self.root / ".claude/settings.local.json", self.root / ".codex/config.toml"
        settings = json.loads(path.read_text())
        settings["hooks"]["PreToolUse"][0]["hooks"] += THEIR_HOOK["hooks"]
        write(path, json.dumps(settings, indent=2))
        write(config, config.read_text() + "[mcp_servers.agents.tools.read]\na = 1\n" + CODEX[19:])
        self.init(flags="--remove")
        self.assertEqual(json.loads(path.read_text()),
                         {"hooks": {"PreToolUse": [{"hooks": THEIR_HOOK["hooks"]}]}})
        self.assertEqual(config.read_text(), CODEX[19:])

    def test_a_broken_file_with_nothing_of_ours_does_not_hinder_removal(self):
        self.init("claude")
        write(self.root / ".mcp.json", "{")
        self.init(flags="--remove")
        self.assertFalse((self.root / ".claude").exists())

    def test_a_server_of_the_same_name_is_left_alone(self):
        write(self.root / ".mcp.json", text := '{"mcpServers": {"agents": {"command": "mine"}}}')
        self.assertIn("already has an MCP server", self.init("claude", flags="--mcp"))
        self.init(flags="--remove")
        self.assertEqual((self.root / ".mcp.json").read_text(), text)

    def test_the_users_hook_goes_with_the_last_project(self):
        other = shutil.copytree(self.root, self.scratch / "other")
        self.init("gemini")
        self.sh("agents init --yes --client gemini", folder=other)
        self.init(flags="--remove")
        self.assertTrue((self.home / ".gemini/settings.json").exists())
        self.sh("agents init --yes --remove", folder=other)
        self.assertEqual(list(self.home.iterdir()), [])

    def test_status_names_hooks_that_are_missing_changed_or_off(self):
        self.init("claude", "codex", "copilot", "opencode")
        self.sh("rm .opencode/plugins/agents.js; sed -i s/600/6/ .github/hooks/agents.json")
        write(self.root / ".claude/settings.json", '{"disableAllHooks": true}')
        write(self.home / ".codex/config.toml", "[features]\nhooks = false\n")
        for words in ["OpenCode are missing", "Copilot CLI have been changed",
                      "Claude Code are switched off", "Codex are switched off"]:
            self.assertIn(words, self.attention())
        self.init("copilot", "opencode")
        self.assertNotRegex(self.attention(), "are missing|have been changed")
