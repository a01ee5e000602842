// The messages that have lately come in, and which chat each belongs to.
//
// A session does not name a chat: all direct chats share one. So a turn is traced to its message.
import { digest } from "./program.js";

const REMEMBERED = 500;
const STOPS_WITHIN_MS = 10_000;

// One chat has one id, in whichever form a hook or a command names it.
export function chatOf(channel, account, to, thread) {
  const [, address, topic] = /^(.*?)(?::topic:(\d+))?$/s.exec(to);
  const name = address.replace(`${channel}:`, "").replace(/^(channel|group|user|chat):/, "");
  const chat = { channel, account: account || "default", to, thread: `${thread ?? topic ?? ""}` };
  // Telegram names a forum's first topic in some places and leaves it out in others.
  const place = channel === "telegram" && chat.thread === "1" ? "" : chat.thread;
  return { id: digest(JSON.stringify([channel, chat.account, name, place])), ...chat };
}

export class Messages {
  #recent = [];

  // From `message_received`, which has the thread but not always the session.
  arrived(event, context) {
    const details = event.metadata ?? {};
    return this.#add({
      id: details.messageId,
      text: event.content ?? "",
      channel: context.channelId,
      to: context.conversationId,
      thread: details.threadId,
      sender: details.senderId ?? "",
      senderName: details.senderName ?? "",
    });
  }

  // From `before_dispatch`, which has the session. Some channels leave the other hook out.
  routed(event, context) {
    const [text, sender] = [event.content ?? "", context.senderId ?? ""];
    const isSame = (m) =>
      !m.session && m.channel === context.channelId && m.sender === sender && m.text === text;
    const message =
      this.#recent.findLast(isSame) ??
      this.#add({ id: event.messageId, text, channel: context.channelId, sender, senderName: "" });
    const to = message.to || context.conversationId || context.sessionKey;
    message.session = context.sessionKey;
    message.chat = chatOf(message.channel, context.accountId, to, message.thread);
    return message;
  }

  // The message that a turn answers, or undefined if there is none or its chat is in doubt.
  behind(prompt, context) {
    const channel = context.channel ?? context.channelId;
    const sender = context.senderId ?? quoted(prompt, "Conversation info")?.sender_id;
    const isQuoted = (m) => m.text.trim() && prompt.includes(m.text.trim());
    const possible = this.#recent.filter(
      (m) =>
        m.session === context.sessionKey &&
        m.channel === channel &&
        (!context.accountId || m.chat.account === context.accountId) &&
        (sender ? m.sender === sender : isQuoted(m) && !m.isAnswered),
    );
    const waiting = possible.filter((m) => !m.isAnswered);
    const likely = [waiting.filter(isQuoted), waiting].find((some) => some.length) ?? [];
    return new Set(likely.map((m) => m.chat.id)).size === 1 ? likely.at(-1) : undefined;
  }

  // Whether a person has just written in this session, and the turn for that has not ended.
  isAwaitingReply(session, withinMs) {
    const isRecent = (m) => Date.now() - m.at < withinMs && !m.text.startsWith("/");
    return this.#recent.some((m) => m.session === session && !m.isAnswered && isRecent(m));
  }

  // Whether a person has just stopped the turn for this message, as far as can be told before 2026.8.
  // OpenClaw acts on "/stop" and its like before `before_dispatch`, so they are never given a session.
  isStopped({ chat, at }) {
    const since = Math.max(at, Date.now() - STOPS_WITHIN_MS);
    const isInChat = (m) => chatOf(m.channel, chat.account, `${m.to}`, m.thread).id === chat.id;
    return this.#recent.some((m) => !m.session && m.at >= since && isInChat(m));
  }

  // A command that was typed as text came in as a message. One from a menu did not.
  chatOfCommand(command) {
    const typed = this.#recent.findLast(
      (m) =>
        m.chat &&
        !m.isAnswered &&
        m.channel === command.channel &&
        m.sender === (command.senderId ?? "") &&
        m.text.includes(command.commandBody) &&
        Date.now() - m.at < 10_000,
    );
    if (typed) {
      typed.isAnswered = true;
      return typed.chat;
    }
    const to = !command.to || command.to.startsWith("slash:") ? command.from : command.to;
    return chatOf(command.channel, command.accountId, to ?? "", command.messageThreadId);
  }

  #add(message) {
    this.#recent = [...this.#recent.slice(1 - REMEMBERED), Object.assign(message, { at: Date.now() })];
    return message;
  }
}

// Before 2026.8, facts about a message reach a plugin only as blocks of JSON in the prompt.
export function quoted(prompt, heading) {
  const block = new RegExp(`^${heading} \\(untrusted[^)]*\\):\\n\`\`\`json\\n(.*?)\\n\`\`\``, "ms");
  try {
    return JSON.parse(block.exec(prompt)[1]);
  } catch {
    return undefined;
  }
}
