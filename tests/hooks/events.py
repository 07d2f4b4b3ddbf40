"""Each client's events and replies, in the shapes in which it sends and reads them."""

import itertools
import json

SERIAL = itertools.count()


class Claude:
    name, file = "claude", ".claude/settings.local.json"
    names = {"prompt": "UserPromptSubmit", "before": "PreToolUse", "after": "PostToolUse",
             "failure": "PostToolUseFailure", "stop": "Stop"}
    shell, edit, read, other_mcp, our_mcp = ("Bash", "Write", "Read", "mcp__pg__execute",
                                             "mcp__agents__write")

    def event(self, phase, folder, call=None, **fields):
        """A call is (id, tool, arguments)."""
        if call:
            fields.update(tool_use_id=call[0], tool_name=call[1], tool_input=call[2])
        return {"session_id": "s1", "cwd": str(folder), "hook_event_name": self.names[phase],
                "permission_mode": "default", **fields}

    def command(self, settings, phase):
        (group,) = settings["hooks"][self.names[phase]]
        return group["hooks"][0]["command"]

    def for_model(self, phase, reply):
        if phase == "stop":
            return reply["reason"] if reply.get("decision") == "block" else ""
        inner = reply.get("hookSpecificOutput")
        assert not inner or inner["hookEventName"] == self.names[phase]
        return inner["additionalContext"] if inner else ""

    def for_person(self, reply):
        return reply.get("systemMessage", "")

    def reason(self, result):
        return result.stderr


class Codex(Claude):
    name, file = "codex", ".codex/hooks.json"
    names = {**Claude.names, "failure": "PostToolUse"}
    edit, read = "apply_patch", "view_image"

    def for_model(self, phase, reply):
        assert set(reply) <= {"hookSpecificOutput", "systemMessage", "decision", "reason"}
        return super().for_model(phase, reply)


class Gemini(Claude):
    name, file = "gemini", ".gemini/settings.json"
    names = {"prompt": "BeforeAgent", "before": "BeforeTool", "after": "AfterTool",
             "failure": "AfterTool", "stop": "AfterAgent"}
    shell, edit, read, other_mcp, our_mcp = ("run_shell_command", "write_file", "read_file",
                                             "mcp_pg_execute", "mcp_agents_write")

    def event(self, phase, folder, call=None, **fields):
        event = super().event(phase, folder, call, timestamp=str(next(SERIAL)), **fields)
        return {key: event[key] for key in event if key not in ("tool_use_id", "permission_mode")}

    def for_model(self, phase, reply):
        return "" if phase == "before" else super().for_model(phase, reply)


class Copilot(Claude):
    name, file = "copilot", ".github/hooks/agents.json"
    names = {"prompt": "userPromptSubmitted", "before": "preToolUse", "after": "postToolUse",
             "failure": "postToolUseFailure", "stop": "agentStop"}
    shell, edit, read, other_mcp, our_mcp = "bash", "create", "view", "pg-execute", "agents-write"

    def event(self, phase, folder, call=None, **fields):
        if call:  # Some versions send the arguments as text.
            fields.update(toolName=call[1],
                          toolArgs=json.dumps(call[2]) if phase == "before" else call[2])
        own = {"after": {"toolResult": {}}, "failure": {"error": "failed"},
               "stop": {"stopReason": "end_turn"}}
        return {"sessionId": "s1", "timestamp": next(SERIAL), "cwd": str(folder),
                **own.get(phase, {}), **fields}

    def command(self, settings, phase):
        return settings["hooks"][self.names[phase]][0]["bash"]

    def for_model(self, phase, reply):
        return reply.get("reason" if phase == "stop" else "additionalContext", "")

    def for_person(self, reply):
        return reply["message"] if reply.get("type") == "progress" else ""

    def reason(self, result):
        return json.loads(result.stdout)["permissionDecisionReason"]


class Cursor(Claude):
    name, file = "cursor", ".cursor/hooks.json"
    names = {**Copilot.names, "prompt": "beforeSubmitPrompt", "stop": "stop"}
    shell, other_mcp, our_mcp = "Shell", "MCP:execute", None  # It does not name the server.

    def event(self, phase, folder, call=None, **fields):
        event = super().event(phase, folder, call, conversation_id="s1", cursor_version="3.15",
                              workspace_roots=[str(folder)], **fields)
        return {key: event[key] for key in event if key not in ("session_id", "permission_mode")}

    def command(self, settings, phase):
        return settings["hooks"][self.names[phase]][0]["command"]

    def for_model(self, phase, reply):
        assert phase != "before" or reply["permission"] == "allow"
        key = {"after": "additional_context", "stop": "followup_message"}.get(phase)
        return reply.get(key, "")

    for_person = None


class OpenCode(Claude):
    """As our plugin passes them on."""

    name, file = "opencode", None
    names = {"prompt": "chat.message", "before": "tool.execute.before",
             "after": "tool.execute.after", "failure": "tool.error", "stop": "session.idle"}
    shell, edit, read, other_mcp, our_mcp = "bash", "write", "read", "pg_execute", "agents_write"

    def event(self, phase, folder, call=None, **fields):
        if call:
            fields.update(callID=call[0], tool=call[1], args=call[2])
        return {"hook_event_name": self.names[phase], "sessionID": "s1", "cwd": str(folder),
                **fields}

    def for_model(self, phase, reply):
        return reply.get("context", "") if phase == "after" else ""

    def for_person(self, reply):
        return reply.get("message", "")
