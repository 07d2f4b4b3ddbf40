#pragma once

#include <string_view>

namespace agents::project {

// OpenCode runs no commands as hooks. This module passes its events to `agents hook opencode`.
inline constexpr std::string_view kOpenCodePlugin =
    R"js(// Written by `agents init`, which also restores and removes it.
import { execFile } from "node:child_process";

export const Agents = async ({ client, directory }) => {
  // Gives { context, message } for the model and the person, or { failure }.
  const call = (event) =>
    new Promise((resolve) => {
      const child = execFile("agents", ["hook", "opencode"], (error, output, reason) => {
        if (!error) return resolve(JSON.parse(output || "{}"));
        const failure =
          error.code === 2
            ? reason.trim()
            : "No checkpoint was taken, because the program agents is not on the PATH or has " +
              "crashed. Tell the user.";
        resolve({ failure, context: failure, message: failure });
      });
      child.stdin?.on("error", () => {}).end(JSON.stringify({ ...event, cwd: directory }));
    });

  const report = async (name, event) => {
    const reply = await call({ hook_event_name: name, ...event });
    const body = { title: "agents", message: reply.message, variant: "warning", duration: 20000 };
    if (reply.message) client.tui.showToast({ body }).catch(() => {});
    return reply;
  };

  const running = new Map(); // A tool that fails has no after-event.
  const end = (name, callID) => {
    const event = running.get(callID);
    running.delete(callID);
    return event ? report(name, event) : {};
  };

  return {
    "chat.message": async ({ sessionID }, { parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const prompt = typed.map((part) => part.text).join("\n");
      await report("chat.message", { sessionID, prompt });
    },
    "tool.execute.before": async (input, { args }) => {
      const { failure } = await report("tool.execute.before", { ...input, args });
      if (failure) throw new Error(failure);
      running.set(input.callID, { ...input, args });
    },
    "tool.execute.after": async ({ callID }, result) => {
      const { context } = await end("tool.execute.after", callID);
      if (!context || !result) return;
      if (Array.isArray(result.content)) result.content.push({ type: "text", text: context });
      else result.output += "\n\n" + context;
    },
    event: async ({ event: { type, properties } }) => {
      const part = properties?.part;
      if (part?.state?.status === "error") await end("tool.error", part.callID);
      if (type === "session.idle") await report(type, { sessionID: properties.sessionID });
    },
  };
};
)js";

}  // namespace agents::project
