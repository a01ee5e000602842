// Telling agent-todo what a turn said to its chat, and getting the receipt back to that chat.
import fs from "node:fs";
import path from "node:path";

const REPLY_DELAY_MS = 2000; // The longest that a reply waits for its receipt.
const SEPARATE_RECEIPT_MS = 1500;
const NOTHING_SCHEDULED = /\s*Note: I did not schedule a reminder in this turn[^\n]*/;

// Gives what the promise gives, or "" if that takes too long.
export const within = (ms, promise) =>
  Promise.race([promise, new Promise((resolve) => setTimeout(resolve, ms, "").unref())]);

export class Replies {
  constructor(api, program, shared) {
    Object.assign(this, { api, program, shared });
  }

  // The turn has ended well, and `ending` is the model's last text.
  finish(turn, ending) {
    turn.message.isAnswered = true;
    this.#report(turn, turn.lastWords(ending), turn.earlierWords);
  }

  // The turn will not go on, so no work in it can be taken to have kept a promise.
  giveUp(turn) {
    if (turn.sentWords) this.#report(turn, turn.sentWords, "");
    else this.forget(turn);
  }

  forget(turn) {
    this.#close(turn);
    this.shared.open.remove(this.program, turn.message);
  }

  // The text with the receipt added, or undefined if there is none or it goes separately.
  async withReceipt(turn, text) {
    const receipt = await within(REPLY_DELAY_MS, turn.receipt);
    if (!receipt || !this.shared.ended.delete(turn)) return undefined;
    return `${text.replace(NOTHING_SCHEDULED, "")}\n\n${receipt}`;
  }

  #report(turn, reply, earlier) {
    const { program, shared } = this;
    const { chat, session } = turn.message;
    turn.reply = reply;
    turn.receipt = within(REPLY_DELAY_MS, this.#jobsOf(session)).then((jobs) =>
      program.tell({ type: "reply", turn, reply, earlier, covered: turn.isCovered, jobs: jobs || [] }),
    );
    shared.ended.add(turn);
    turn.receipt.then((text) => {
      const sendIfLeft = () =>
        shared.ended.delete(turn) && text && program.tell({ type: "say", chat, session, text });
      setTimeout(sendIfLeft, SEPARATE_RECEIPT_MS).unref();
      shared.open.remove(program, turn.message);
    });
    this.#close(turn);
  }

  #close(turn) {
    const { message } = turn;
    message.turn = { tools: turn.tools }; // If it goes on after all, its words do not count twice.
    if (this.shared.running.get(message.session) !== turn) return;
    this.shared.running.delete(message.session);
    this.program.withdraw(message.session);
  }

  // The jobs with which OpenClaw itself will come back to this session.
  async #jobsOf(session) {
    const jobs = await this.#allJobs().catch(() => []);
    return jobs
      .filter((job) => job.enabled && [job.sessionKey, job.owner?.sessionKey].includes(session))
      .map(({ name, payload, schedule, state }) => ({
        text: [name, payload?.message, payload?.text].filter(Boolean).join(" "),
        at: (state?.nextRunAtMs ?? 0) / 1000,
        repeats: schedule?.kind !== "at",
      }));
  }

  // Before 2026.8 a plugin cannot ask for them, so they are read from their file.
  async #allJobs() {
    const { config, runtime } = this.api;
    const listed = await this.shared.cron?.()?.list();
    if (listed) return listed;
    const file = config.cron?.store ?? path.join(runtime.state.resolveStateDir(), "cron", "jobs.json");
    return JSON.parse(fs.readFileSync(file, "utf8")).jobs ?? [];
  }
}
