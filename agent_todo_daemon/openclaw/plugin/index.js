// agent-todo's plugin for OpenClaw. It tells agent-todo what is said in chats, and holds each
// task from a chat to the rights of the turn that it came from. The rules are all in agent-todo.
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { commandAfterNick, isOwnEcho } from "./irc.js";
import { isOurTool } from "./mcp.js";
import { Messages, quoted } from "./messages.js";
import { Program } from "./program.js";
import { OpenMessages, isResumed, toolsOfResumed } from "./restarts.js";
import { isTaskSession, refusal, sessionLimits, toolsAllowed, toolsOffered } from "./rights.js";
import { Turn, endingOf, lastMessage } from "./turn.js";

const REPLY_DELAY_MS = 2000; // The longest that a reply waits for its receipt.
const ANSWER_DELAY_MS = 10_000;
const SEND_DELAY_MS = 10_000;
const SEPARATE_RECEIPT_MS = 1500;
const NOTHING_SCHEDULED = /\s*Note: I did not schedule a reminder in this turn[^\n]*/;
const CHAT_IN_DOUBT = "It is not known which chat this call is for. Try again, or say what you will do.";
const SIGNATURE = /— agent-todo ([\w-]+)\s*$/;

// OpenClaw loads this module several times over, and one turn's hooks may go to several copies.
const shared = (globalThis[Symbol.for("agent-todo.plugin.2")] ??= {
  messages: new Messages(),
  open: new OpenMessages(),
  busy: new Set(), // Sessions in which any kind of turn is going on.
  running: new Map(), // Turns, by session.
  ended: new Set(), // Turns whose receipt may yet be added to their reply.
  cron: undefined,
});

const within = (ms, promise) =>
  Promise.race([promise, new Promise((resolve) => setTimeout(resolve, ms, "").unref())]);

// Before 2026.8 there is no hook for `exec`'s variables, and it ignores its own `env` unless it has
// a host or is elevated. Only then does an allowlist apply, which a changed command would miss.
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
  const [year, month] = api.runtime.version.split(".").map(Number);
  const isNew = year > 2026 || month >= 8;

  // A fault of ours must never cost the chat its reply.
  const on = (hook, handler) =>
    api.on(hook, async (event, context) => {
      try {
        return await handler(event, context);
      } catch (error) {
        api.logger.warn(`agent-todo: ${hook}: ${error.stack}`);
      }
    });

  async function command(chat, sender, text) {
    const said = await program.tell({ type: "command", chat, sender, text });
    return said || "agent-todo failed. `agent-todo doctor` tells the owner why.";
  }

  function answer({ chat, sender, text }, repliedTo) {
    const task = SIGNATURE.exec(repliedTo ?? "")?.[1];
    if (!task) return "";
    return within(ANSWER_DELAY_MS, program.tell({ type: "answer", chat, sender, task, text }));
  }

  async function jobsOf(session) {
    const file = () => path.join(api.runtime.state.resolveStateDir(), "cron", "jobs.json");
    const stored = () => JSON.parse(fs.readFileSync(api.config.cron?.store ?? file(), "utf8")).jobs;
    const jobs = await (async () => (await shared.cron?.()?.list()) ?? stored())().catch(() => []);
    return jobs
      .filter((job) => job.enabled && [job.sessionKey, job.owner?.sessionKey].includes(session))
      .map(({ name, payload, schedule, state }) => ({
        text: [name, payload?.message, payload?.text].filter(Boolean).join(" "),
        at: (state?.nextRunAtMs ?? 0) / 1000,
        repeats: schedule?.kind !== "at",
      }));
  }

  function end(turn, ending) {
    if (turn.receipt) return;
    const { chat, session } = turn.message;
    turn.message.isAnswered = true;
    turn.reply = turn.lastWords(ending);
    const words = { reply: turn.reply, earlier: turn.earlierWords };
    turn.receipt = within(REPLY_DELAY_MS, jobsOf(session)).then((jobs) =>
      program.tell({ type: "reply", turn, ...words, covered: turn.isCovered, jobs: jobs || [] }),
    );
    shared.ended.add(turn);
    turn.receipt.then((text) => {
      const sendIfLeft = () =>
        shared.ended.delete(turn) && text && program.tell({ type: "say", chat, session, text });
      setTimeout(sendIfLeft, SEPARATE_RECEIPT_MS).unref();
      if (isNew) shared.open.remove(program, turn.message);
    });
  }

  async function withReceipt(turn, text) {
    const receipt = await within(REPLY_DELAY_MS, turn.receipt);
    if (!receipt || !shared.ended.delete(turn)) return undefined;
    return `${text.replace(NOTHING_SCHEDULED, "")}\n\n${receipt}`;
  }

  on("gateway_start", (_, context) => void (shared.cron = context.getCron));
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
    const { sessionKey: session, inputProvenance, trigger } = context;
    if (!session) return undefined;
    shared.busy.add(session);
    if (isTaskSession(session)) return { toolsAllow: toolsAllowed(program, session) };
    const earlier = shared.running.get(session);
    shared.running.delete(session);
    program.withdraw(session);
    const isPersons = trigger === "user" && (inputProvenance?.kind ?? "external_user") === "external_user";
    const message = isResumed(context)
      ? shared.open.interrupted(program, context)
      : isPersons && shared.messages.behind(prompt, context);
    if (!message) return undefined;
    // A turn begins again when a provider fails.
    const turn = earlier?.message === message ? earlier : new Turn(message, context.agentId);
    turn.runId = context.runId;
    turn.isResumed = isResumed(context);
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
    if (isNew) shared.open.begin(program, message, { tools: turn.tools });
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

  on("after_tool_call", (event, { sessionKey }) => void shared.running.get(sessionKey)?.used(event));

  on("agent_end", (event, { sessionKey }) => {
    shared.busy.delete(sessionKey);
    const turn = shared.running.get(sessionKey);
    const last = lastMessage(event.messages);
    if (!turn) return;
    if (!event.success || last?.stopReason === "error") {
      // A gateway that is stopped aborts its turns, and resumes them when it is back.
      if (isNew && last?.stopReason === "error") shared.open.remove(program, turn.message);
      return;
    }
    shared.running.delete(sessionKey);
    end(turn, endingOf(last));
    program.withdraw(sessionKey);
  });

  if (isNew) {
    on("resolve_exec_env", ({ sessionKey }) => sessionKey && { AGENT_TODO_SESSION: sessionKey });
    on("reply_payload_sending", async ({ payload, kind, runId }) => {
      const turn = runId && [...shared.ended].find((ended) => ended.runId === runId);
      if (!turn || kind !== "final" || !payload.text || payload.isError) return undefined;
      const text = await withReceipt(turn, payload.text);
      return text ? { payload: { ...payload, text } } : undefined;
    });
  } else {
    on("message_sending", async ({ content, to }, { channelId }) => {
      const isItsReply = ({ message: { chat }, reply }) =>
        chat.channel === channelId && chat.to.endsWith(`:${to}`) && reply && content.startsWith(reply);
      const turn = [...shared.ended].find(isItsReply);
      const text = turn && (await withReceipt(turn, content));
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
