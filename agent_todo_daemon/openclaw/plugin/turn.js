// One turn of an agent in a chat: what it was asked, what it could do and did, and what it said.
import { randomBytes } from "node:crypto";

import { chatOf } from "./messages.js";

const LONGEST_TEXT = 50_000;
const ADDS_JOB = /\bopenclaw\s+(cron|automations)\s+(add|create)\b/;
const SILENCE = /^\s*(NO_REPLY|HEARTBEAT_OK)?\s*$/;
// OpenClaw sends the first of these that is not blank.
const TEXT_PARAMS = ["message", "SendMessage", "content", "text", "caption"];

export class Turn {
  id = randomBytes(8).toString("hex");
  tools; // Null until the model is called.
  limits;
  isCovered; // OpenClaw itself will come back to the chat.
  isResumed = false; // It began before the gateway restarted.
  hasFailed = false; // Its last attempt did.
  #sentByTool; // What the chat was sent since the last work.
  #sentEarlier;

  // A turn that a restart cut off goes on from its note, which is `message.turn`.
  constructor(message, agent) {
    const note = message.turn ?? {};
    this.message = message;
    this.agent = agent ?? note.agent;
    this.tools = note.tools ?? null;
    this.limits = note.limits ?? ["unknown"];
    this.isCovered = note.isCovered ?? false;
    this.#sentByTool = note.sentByTool ?? [];
    this.#sentEarlier = note.sentEarlier ?? [];
  }

  get note() {
    const { agent, tools, limits, isCovered } = this;
    return { agent, tools, limits, isCovered, sentByTool: this.#sentByTool, sentEarlier: this.#sentEarlier };
  }

  used({ toolName, params, result, error }) {
    const { status, exitCode } = result?.details ?? {};
    if (error || result?.isError || ["error", "forbidden"].includes(status)) return;
    if (toolName === "tool_call") return; // The tool that it called has been reported already.
    const addsJob = ["cron", "automations"].includes(toolName) && params.action === "add";
    const addsJobByShell = ADDS_JOB.test(params.command) && !exitCode;
    this.isCovered ||= addsJob || addsJobByShell || toolName === "sessions_spawn";
    if (toolName === "message" && (params.action === "react" || params.dryRun)) return;
    const sent = toolName === "message" && this.#textToOwnChat(params);
    if (sent) this.#sentByTool.push(sent);
    else this.#sentEarlier.push(...this.#sentByTool.splice(0));
  }

  get sentWords() {
    return [...this.#sentEarlier, ...this.#sentByTool].join("\n\n").slice(-LONGEST_TEXT);
  }

  // What the chat heard before further work, which may have kept a promise in it.
  get earlierWords() {
    return this.#sentEarlier.join("\n\n").slice(-LONGEST_TEXT);
  }

  // What the chat heard last, given the text with which the model ended.
  lastWords(ending) {
    const texts = [...this.#sentByTool, ending].filter((text) => text && !SILENCE.test(text));
    return texts.join("\n\n").slice(-LONGEST_TEXT);
  }

  toJSON() {
    const { chat, session, sender, senderName, text } = this.message;
    const { id, agent, tools, limits } = this;
    const request = text.slice(0, LONGEST_TEXT);
    return { id, chat, agent, session, sender, sender_name: senderName, request, tools, limits };
  }

  #textToOwnChat(params) {
    const { chat } = this.message;
    const to = params.target || params.to || params.channelId || chat.to;
    const named = chatOf(params.channel || chat.channel, chat.account, `${to}`, chat.thread);
    if (named.id !== chat.id) return undefined;
    return TEXT_PARAMS.map((name) => params[name]).find((text) => typeof text === "string" && text.trim());
  }
}

// From 2026.8 on, OpenClaw puts its notes of the calls made through `tool_call` after the reply.
export const lastMessage = (messages) => messages.findLast(({ role }) => role !== "custom");

export function endingOf(last) {
  if (last?.role !== "assistant") return "";
  if (typeof last.content === "string") return last.content;
  return last.content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}
