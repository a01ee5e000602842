// What a chat's turn was allowed to do, and holding the runs of its tasks to that.

const TASK_SESSION = /:thread:todo-([0-9a-f]{16})([0-9a-f]{16})-[^:]*$/;
// These would start work in another session, which is not held to the chat's rights.
const LEAVE_THE_SESSION = [
  "automations",
  "conversations_turn",
  "cron",
  "openclaw",
  "sessions",
  "sessions_send",
  "sessions_spawn",
  "subagents",
];
// Settings of one session that a task's session would not inherit, each with its loosest value.
const SESSION_LIMITS = {
  execAsk: "off",
  execHost: undefined,
  execNode: undefined,
  execSecurity: "full",
  permissionMode: "full",
  sandbox: undefined,
};

export const isTaskSession = (session) => /:thread:todo-/.test(session ?? "");

// The tools that the model is offered, from `llm_input`, or undefined if they cannot be told.
export function toolsOffered(event) {
  if (event.tools) {
    const isCodeMode = (tool) => tool.name === "exec" && tool.parameters?.properties?.code;
    return event.tools.filter((tool) => !isCodeMode(tool)).map((tool) => tool.name);
  }
  const listed = /^Tool names are case-sensitive.*\n((?:- .*\n)+)/m.exec(event.systemPrompt ?? "");
  return listed?.[1].match(/(?<=^- )[^:\s]+/gm);
}

export function sessionLimits(api, agentId, sessionKey, request) {
  const { getSessionEntry, loadSessionStore, resolveStorePath } = api.runtime.agent.session;
  const entry = getSessionEntry
    ? getSessionEntry({ agentId, sessionKey })
    : loadSessionStore(resolveStorePath(api.config.session?.store, { agentId }))[sessionKey];
  const limits = Object.keys(SESSION_LIMITS).filter(
    (name) => entry?.[name] && entry[name] !== SESSION_LIMITS[name],
  );
  return /(^|\s)\/exec\s+\w+=/.test(request) ? [...limits, "/exec"] : limits;
}

// The tools that a task's session may use. If its record is lost, that is none.
export function toolsAllowed(program, session) {
  const [, chatId, turnId] = TASK_SESSION.exec(session) ?? [];
  const tools = chatId && program.turn(chatId, turnId)?.tools;
  return Array.isArray(tools) ? tools.filter((name) => !LEAVE_THE_SESSION.includes(name)) : [];
}

// The result for `before_tool_call` if a task's session may not make this call.
export function refusal(program, session, call) {
  // Code mode's own `exec` is no shell, and each tool that it uses comes here in turn.
  const isAllowed =
    call.toolKind === "code_mode_exec" ||
    toolsAllowed(program, session).some((name) => name.toLowerCase() === call.toolName.toLowerCase());
  if (isAllowed && !call.params?.elevated) return undefined;
  return { block: true, blockReason: "A task from this chat has no right to this tool call." };
}
