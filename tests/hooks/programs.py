"""How each real client is run offline. Its settings only name the model and trust the project."""

import json
import os
from pathlib import Path

from world import write


def package_file(pattern):
    """Needs AGENTS_TEST_CLIENTS, the folders that npm has installed clients in."""
    for folder in os.environ["AGENTS_TEST_CLIENTS"].split(":"):
        for path in sorted(Path(folder, "node_modules").glob(pattern)):
            return str(path)
    raise FileNotFoundError(f"{pattern}: scripts/test --all-clients installs it")


class Claude:
    name = "claude"

    def prepare(self, home, url):
        """Writes the user's settings, and gives the variables."""
        return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "x", "DISABLE_TELEMETRY": "1",
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}

    def command(self, prompt):
        return [package_file("@anthropic-ai/claude-code-linux-*/claude"), "-p", prompt,
                "--permission-mode", "default", "--allowedTools", "Bash,Write,mcp__agents"]

    def shell(self, command):
        return "Bash", {"command": command}

    def create(self, path, text):
        return "Write", {"file_path": str(path), "content": text}

    def mcp(self, tool, **arguments):
        return f"mcp__agents__{tool}", arguments


class Codex:
    name = "codex"

    def __init__(self, sandbox="danger-full-access"):
        """In its sandbox no command can reach a database server."""
        self.sandbox = sandbox

    def prepare(self, home, url):
        write(home / ".codex/config.toml", f"""
            model = "mock"
            model_provider = "mock"
            check_for_update_on_startup = false
            analytics.enabled = false
            [model_providers.mock]
            name = "mock"
            base_url = "{url}/v1"
            wire_api = "responses"
            """)
        return {}

    def command(self, prompt):
        return [package_file("@openai/codex/bin/codex.js"), "exec", "--trust", "-s", self.sandbox,
                "--dangerously-bypass-hook-trust", prompt]

    def shell(self, command, **options):
        return "exec_command", {"cmd": command, "login": False, **options}

    def create(self, path, text):
        return self.shell(f"apply_patch <<'END'\n*** Begin Patch\n*** Add File: {path}\n+{text}\n"
                          "*** End Patch\nEND")

    def mcp(self, tool, **arguments):
        return f"mcp__agents.{tool}", arguments


class Gemini:
    name = "gemini"

    def prepare(self, home, url):
        write(home / ".gemini/settings.json", json.dumps({
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False}}))
        return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "x",
                "GEMINI_CLI_TRUST_WORKSPACE": "true"}

    def command(self, prompt):
        return [package_file("@google/gemini-cli/bundle/gemini.js"), "-m", "gemini-2.5-flash",
                "--yolo", "-p", prompt]

    def shell(self, command):
        return "run_shell_command", {"command": command}

    def create(self, path, text):
        return "write_file", {"file_path": str(path), "content": text}

    def mcp(self, tool, **arguments):
        return f"mcp_agents_{tool}", arguments


class Copilot:
    name = "copilot"

    def prepare(self, home, url):
        return {"COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_BASE_URL": url + "/v1",
                "COPILOT_MODEL": "mock", "COPILOT_ALLOW_ALL": "true"}

    def command(self, prompt):
        return [package_file("@github/copilot-linux-*/copilot"), "-p", prompt]

    def shell(self, command):
        return "bash", {"command": command, "description": "A command"}

    def create(self, path, text):
        return "create", {"path": str(path), "file_text": text}

    def mcp(self, tool, **arguments):
        return f"agents-{tool}", arguments


class OpenCode:
    name = "opencode"

    def prepare(self, home, url):
        write(home / ".config/opencode/opencode.json", json.dumps({
            "model": "mock/mock",
            "provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "models": {"mock": {}},
                                  "options": {"baseURL": url + "/v1"}}}}))
        return {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_AUTOUPDATE": "1",
                "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1", "npm_config_offline": "true"}

    def command(self, prompt):
        return [package_file("opencode-linux-*/bin/opencode"), "run", prompt]

    def shell(self, command):
        return "bash", {"command": command, "description": "A command"}

    def create(self, path, text):
        return "write", {"filePath": str(path), "content": text}

    def mcp(self, tool, **arguments):
        return f"agents_{tool}", arguments
