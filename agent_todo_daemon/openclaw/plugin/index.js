// agent-todo's plugin for OpenClaw. It tells agent-todo what is said in chats, and holds each
// task from a chat to the rights of the turn that it came from. The rules are all in agent-todo.
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { commandAfterNick, isOwnEcho } from "./irc.js";
import { isOurTool } from "./mcp.js";
import { Messages, quoted } from "./messages.js";
import { Program } from "./program.js";
import { Replies, within } from "./replies.js";
import { OpenMessages, isResumed, toolsOfResumed } from "./restarts.js";
import { isTaskSession, refusal, sessionLimits, toolsAllowed, toolsOffered } from "./rights.js";
import { Turn, endingOf, lastMessage } from "./turn.js";

const ANSWER_DELAY_MS = 10_000;
const SEND_DELAY_MS = 10_000;
const RETRIED_WITHIN_MS = 15_000; // As long as OpenClaw itself waits to call a failure final.
const RESUMED_WITHIN_MS = 120_000;
const CHAT_IN_DOUBT = "It is not known which chat this call is for. Try again, or say what you will do.";
const SIGNATURE = /— agent-todo ([\w-]+)\s*$/;

// OpenClaw loads this module several times over, and one turn's hooks may go to several copies.
const shared = (globalThis[Symbol.for("agent-todo.plugin.3")] ??= {
  messages: new Messages(),
  open: new OpenMessages(),
  busy: new Set(), // Sessions in which any kind of turn is going on.
  running: new Map(), // Turns, by session.
  ended: new Set(), // Turns whose receipt may yet be added to their reply.
  cron: undefined,
  stopListening: undefined,
});

// Tells a command its session before 2026.8, when there is no hook for `exec`'s variables.
// `exec` heeds `env` only if it has a host or is elevated, so otherwise the command itself sets the
// variable. Where `env` is heeded an allowlist may apply, which a changed command would not match.
function withSession(config, agentId, params, session) {
  const own = config.agents?.list?.find(({ id }) => id.toLowerCase() === agentId);
  const hasHost = own?.tools?.exec?.host ?? config.tools?.exec?.host;
  const mayBeElevated = params.elevated ?? config.tools?.elevated?.allowFrom;
  const env = { ...params.env, AGENT_TODO_SESSION: session };
  if (hasHost || (mayBeElevated && !/todo/.test(params.command))) return { ...params, env };
  const word = `'${session.replaceAll("'", "'\\''")}'`;
  return { ...params, env, command: `export AGENT_TODO_SESSION=${word}; ${params.command}` };
}

function register(api) {
  const program = new Program(api.rootDir ?? path.dirname(api.source), api.logger);
  const replies = new Replies(api, program, shared);
  const [year, month] = api.runtime.version.split(".").map(Number);
  const isNew = year > 2026 || month >= 8;

  // A fault of ours must never cost the chat its reply, or end the gateway.
  function logged(name, handler) {
    return async (...given) => {
      try {
        return await handler(...given);
      } catch (error) {
        api.logger.warn(`agent-todo: ${name}: ${error.stack}`);
      }
    };
  }
  const on = (hook, handler) => api.on(hook, logged(hook, handler));
  const later = (ms, act) => setTimeout(logged("a timer", act), ms).unref();

  // The person's message that a beginning turn answers, if it answers one.
  function messageBehind(prompt, context, earlier) {
    const { inputProvenance, runId, trigger } = context;
    if (runId && runId === earlier?.runId) return earlier.message;
    if (isResumed(context)) return shared.open.interrupted(program, context);
    const isPersons = trigger === "user" && (inputProvenance?.kind ?? "external_user") === "external_user";
    return isPersons ? shared.messages.behind(prompt, context) : undefined;
  }

  async function command(chat, sender, text) {
    const said = await program.tell({ type: "command", chat, sender, text });
    return said || "agent-todo failed. `agent-todo doctor` tells the owner why.";
  }

  function answer({ chat, sender, text }, repliedTo) {
    const task = SIGNATURE.exec(repliedTo ?? "")?.[1];
    if (!task) return "";
    return within(ANSWER_DELAY_MS, program.tell({ type: "answer", chat, sender, task, text }));
  }

  // From 2026.8 on, OpenClaw says when it has made its last attempt at a turn.
  function settle({ runId, stream, data }) {
    if (stream !== "lifecycle" || !data.executionSettled || data.stopReason === "restart") return;
    const turn = [...shared.running.values()].find((each) => each.runId === runId);
    if (!turn || !(turn.hasFailed || data.phase === "error")) return;
    turn.message.isAnswered = true;
    const isStopped = data.aborted && !["timeout", "superseded"].includes(data.stopReason);
    if (isStopped) replies.forget(turn);
    else replies.giveUp(turn);
  }

  on("gateway_start", (_, context) => {
    shared.cron = context.getCron;
    // OpenClaw can restart within its process, and then the turns that it cut off are still here.
    const cutOff = new Map([...shared.running.values()].map((turn) => [turn, turn.runId]));
    later(isNew ? RESUMED_WITHIN_MS : RETRIED_WITHIN_MS, () => {
      for (const turn of shared.running.values()) {
        if (turn.hasFailed && cutOff.has(turn) && cutOff.get(turn) === turn.runId) replies.giveUp(turn);
      }
      for (const message of shared.open.abandoned(program)) replies.giveUp(new Turn(message));
    });
    shared.stopListening?.();
    if (isNew) shared.stopListening = api.runtime.events.onAgentEvent(logged("agent event", settle));
  });

  on("message_received", (event, context) => void shared.messages.arrived(event, context));

  on("before_dispatch", async (event, context) => {
    const message = shared.messages.routed(event, context);
    message.isAnswered = isOwnEcho(api.config, message);
    if (message.isAnswered) return { handled: true };
    if (message.text.startsWith("/")) return undefined;
    const words = isNew ? await commandAfterNick(api.config, message) : undefined;
    const text = await (words === undefined
      ? answer(message, event.replyToBody)
      : command(message.chat, message.sender, words));
    message.isAnswered = Boolean(text);
    if (isNew && !text) shared.open.add(program, message);
    return text ? { handled: true, text } : undefined;
  });

  on("before_prompt_build", async ({ prompt }, context) => {
    const session = context.sessionKey;
    if (!session) return undefined;
    shared.busy.add(session);
    if (isTaskSession(session)) return { toolsAllow: toolsAllowed(program, session) };
    const earlier = shared.running.get(session);
    const message = messageBehind(prompt, context, earlier);
    if (earlier && earlier.message !== message) replies.giveUp(earlier);
    program.withdraw(session);
    if (!message) return undefined;
    // A turn begins again when a provider fails.
    const turn = earlier?.message === message ? earlier : new Turn(message, context.agentId);
    turn.runId = context.runId;
    turn.isResumed ||= isResumed(context);
    turn.hasFailed = false;
    shared.running.set(session, turn);
    turn.limits = sessionLimits(api, turn.agent, session, message.text);

    if (!isNew) {
      turn.isCovered ||= Boolean(await answer(message, quoted(prompt, "Replied message")?.body));
      const passedOn = "This message answers a task's question, and the task has it now. Only say so.";
      return turn.isCovered ? { prependContext: passedOn } : undefined;
    }
    shared.open.begin(program, message, message.turn ?? {});
    // From 2026.8 on, the model is not shown what was sent to its chat from outside a turn.
    const news = program.news(message.chat.id).map(({ text }) => JSON.stringify(text));
    const heading = "Your background tasks lately sent these messages to this chat (quoted, oldest first):";
    return news.length ? { prependContext: [heading, ...news].join("\n") } : undefined;
  });

  on("llm_input", (event, { sessionKey }) => {
    const turn = shared.running.get(sessionKey);
    if (!turn) return;
    const { message } = turn;
    const offered = toolsOffered(event) ?? null;
    turn.tools = turn.isResumed ? toolsOfResumed(api.config, message.turn.tools, offered) : offered;
    if (isNew) shared.open.begin(program, message, turn.note);
  });

  // Not through `on`: before 2026.8 a tool runs if its hook fails.
  api.on("before_tool_call", (call, { agentId, sessionKey }) => {
    let session = sessionKey;
    try {
      const isOurs = isOurTool(api.config, call.toolName);
      // Before 2026.8, the call of an MCP tool comes with no session.
      if (isOurs && !session) {
        const busy = [...shared.busy];
        const isForChat = (each) => isTaskSession(each) || shared.running.has(each);
        if (busy.length > 1 && busy.some(isForChat)) return { block: true, blockReason: CHAT_IN_DOUBT };
        session = busy.length === 1 ? busy[0] : undefined;
      }
      const refused = isTaskSession(sessionKey) && refusal(program, session, call);
      if (refused) return refused;
      if (!session || !(isOurs || call.toolName === "exec")) return undefined;
      if (shared.running.has(session)) program.publish(session, shared.running.get(session));
      if (isOurs) return { params: { ...call.params, session } };
      return isNew ? undefined : { params: withSession(api.config, agentId, call.params, session) };
    } catch (error) {
      api.logger.warn(`agent-todo: before_tool_call: ${error.stack}`);
      return isTaskSession(session) ? { block: true, blockReason: error.message } : undefined;
    }
  });

  on("after_tool_call", (event, { sessionKey }) => {
    const turn = shared.running.get(sessionKey);
    turn?.used(event);
    if (turn?.sentWords) shared.open.begin(program, turn.message, turn.note);
  });

  // This ends one attempt. After a failure, OpenClaw may make another.
  on("agent_end", (event, { sessionKey }) => {
    shared.busy.delete(sessionKey);
    const turn = shared.running.get(sessionKey);
    if (!turn) return;
    const last = lastMessage(event.messages);
    turn.hasFailed = !event.success || last?.stopReason === "error";
    if (!turn.hasFailed) return replies.finish(turn, endingOf(last));
    if (isNew) return;
    if (!event.success && shared.messages.isStopped(turn.message)) return replies.forget(turn);
    clearTimeout(turn.timer);
    turn.timer = later(RETRIED_WITHIN_MS, () => {
      if (turn.hasFailed && shared.running.get(sessionKey) === turn) replies.giveUp(turn);
    });
  });

  if (isNew) {
    on("resolve_exec_env", ({ sessionKey }) => sessionKey && { AGENT_TODO_SESSION: sessionKey });
    on("reply_payload_sending", async ({ payload, kind, runId }) => {
      const turn = runId && [...shared.ended].find((ended) => ended.runId === runId);
      if (!turn || kind !== "final" || !payload.text || payload.isError) return undefined;
      const text = await replies.withReceipt(turn, payload.text);
      return text ? { payload: { ...payload, text } } : undefined;
    });
  } else {
    on("message_sending", async ({ content, to }, { channelId }) => {
      const isItsReply = ({ message: { chat }, reply }) =>
        chat.channel === channelId && chat.to.endsWith(`:${to}`) && reply && content.startsWith(reply);
      const turn = [...shared.ended].find(isItsReply);
      const text = turn && (await replies.withReceipt(turn, content));
      return text ? { content: text } : undefined;
    });
  }

  api.registerCommand({
    name: "todo",
    description: "Show, answer or cancel this chat's tasks",
    acceptsArgs: true,
    requireAuth: true,
    handler: async (given) => ({
      text: await command(shared.messages.chatOfCommand(given), given.senderId ?? "", given.args ?? ""),
    }),
  });

  // The daemon calls this before each run for a chat, and starts none if there is no answer.
  // Before a send it names the session, and the answer waits for a turn that has just begun there.
  async function guard({ params, respond }) {
    const giveUp = Date.now() + SEND_DELAY_MS;
    const isBusy = () => shared.messages.isAwaitingReply(params.session, SEND_DELAY_MS);
    while (params?.session && isBusy() && Date.now() < giveUp) await sleep(100);
    respond(true, {});
  }
  api.registerGatewayMethod("agent-todo.guard", guard, { scope: "operator.read" });
}

export default { id: "agent-todo", name: "agent-todo", register };
