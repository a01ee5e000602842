// One turn of an agent in a chat: what it was asked, what it could do and did, and what it said.
import { randomBytes } from "node:crypto";

import { chatOf } from "./messages.js";

const LONGEST_TEXT = 50_000;
const ADDS_JOB = /\bopenclaw\s+(cron|automations)\s+(add|create)\b/;
const SILENCE = /^\s*(NO_REPLY|HEARTBEAT_OK)?\s*$/;

export class Turn {
  id = randomBytes(8).toString("hex");
  tools = null; // Unknown until the model is called.
  limits = ["unknown"];
  isCovered = false; // OpenClaw itself will come back to the chat.
  isResumed = false; // It began before the gateway restarted.
  #sentByTool = []; // What the chat was sent since the last work.
  #sentEarlier = [];

  constructor(message, agent) {
    this.message = message;
    this.agent = agent;
  }

  used({ toolName, params, result, error }) {
    const { status, exitCode } = result?.details ?? {};
    if (error || result?.isError || ["error", "forbidden"].includes(status)) return;
    if (toolName === "tool_call") return; // The tool that it called has been reported already.
    const addsJob = ["cron", "automations"].includes(toolName) && params.action === "add";
    const addsJobByShell = ADDS_JOB.test(params.command) && !exitCode;
    this.isCovered ||= addsJob || addsJobByShell || toolName === "sessions_spawn";
    if (toolName === "message" && params.action === "react") return;
    if (toolName === "message" && this.#isToOwnChat(params)) this.#sentByTool.push(params.message);
    else this.#sentEarlier.push(...this.#sentByTool.splice(0));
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

  #isToOwnChat({ channel, target, to, message }) {
    const { chat } = this.message;
    const named = chatOf(channel ?? chat.channel, chat.account, `${target ?? to ?? chat.to}`, chat.thread);
    return typeof message === "string" && named.id === chat.id;
  }
}

// From 2026.8 on, OpenClaw puts its notes of the calls made through `tool_call` after the reply.
export const lastMessage = (messages) => messages.findLast(({ role }) => role !== "custom");

export function endingOf(last) {
  if (last?.role !== "assistant") return "";
  if (typeof last.content === "string") return last.content;
  return last.content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}
