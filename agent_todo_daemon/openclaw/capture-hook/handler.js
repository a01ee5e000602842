// `agent-todo install-skill` wrote this file.
import { execFile } from "node:child_process";

const [program, ...programArguments] = @ARGUMENTS@;

export default async function capturePromises(event) {
  if (event.type !== "message" || event.action !== "sent") return;
  const { content, success, channelId, to } = event.context;
  if (!success || typeof content !== "string" || !content.trim()) return;

  // A session of the scope "global" names no agent, and is the default agent's.
  const agent = /^agent:([^:]+):/.exec(event.sessionKey ?? "");
  const flags = [`--source=chat:${channelId}:${to}`, ...(agent ? [`--agent=${agent[1]}`] : [])];
  await new Promise((resolve) => {
    const child = execFile(
      program,
      [...programArguments, "capture", ...flags],
      { cwd: "/", timeout: 60_000 },
      (error, _stdout, stderr) => {
        if (error) console.error(`[agent-todo-capture] ${stderr.trim() || error.message}`);
        resolve();
      },
    );
    child.stdin.on("error", () => {}); // The callback above says why the program left early.
    child.stdin.end(content);
  });
}
