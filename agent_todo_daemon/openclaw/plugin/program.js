// The way to agent-todo: its `chat-event` command, and the files that it keeps for each chat.
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";

const LONGEST_CALL_MS = 120_000;

export const digest = (text) => createHash("sha256").update(text).digest("hex").slice(0, 16);

export class Program {
  // `agent-todo setup` writes installation.json into the plugin's folder.
  constructor(pluginFolder, logger) {
    const written = fs.readFileSync(path.join(pluginFolder, "installation.json"), "utf8");
    this.installation = JSON.parse(written);
    this.logger = logger;
  }

  // Gives the text that the chat is to be told, or "". It never rejects.
  tell(event) {
    const { command, variables } = this.installation;
    const inherited = Object.entries(process.env).filter(([name]) => !(name in variables));
    const chosen = Object.entries(variables).filter(([, value]) => value);
    return new Promise((resolve, reject) => {
      // Detached, so that a promise is still saved if the gateway is stopped meanwhile.
      const child = spawn(command[0], command.slice(1), {
        cwd: "/",
        detached: true,
        env: Object.fromEntries([...inherited, ...chosen]),
        timeout: LONGEST_CALL_MS,
      });
      const printed = { stdout: "", stderr: "" };
      for (const name of Object.keys(printed)) {
        child[name].setEncoding("utf8").on("data", (text) => (printed[name] += text));
      }
      child.on("error", reject);
      child.on("close", (status) => {
        if (status === 0) resolve(printed.stdout.trim());
        else reject(new Error(printed.stderr.trim() || `exit status ${status}`));
      });
      child.stdin.on("error", () => {}); // "close" says why the program left early.
      child.stdin.end(JSON.stringify(event));
    }).catch((error) => {
      this.logger.warn(`agent-todo: ${error.message}`);
      return "";
    });
  }

  // The turn that a task came from, or undefined.
  turn(chatId, turnId) {
    return this.#read(chatId, `turn-${turnId}.json`);
  }

  // What has lately been delivered to a chat.
  news(chatId) {
    return this.#read(chatId, "chat.json")?.news ?? [];
  }

  // Lets a command that runs in a session find the turn that is going on there.
  publish(session, turn) {
    this.#write(`live-${digest(session)}.json`, turn);
  }

  withdraw(session) {
    this.#remove(`live-${digest(session)}.json`);
  }

  openMessages(session) {
    return this.#read(`open-${digest(session)}.json`)?.messages ?? [];
  }

  sessionsWithOpenMessages() {
    const { chats } = this.installation;
    const names = fs.existsSync(chats) ? fs.readdirSync(chats) : [];
    const notes = names.filter((name) => /^open-\w+\.json$/.test(name)).map((name) => this.#read(name));
    return notes.map((note) => note?.messages?.[0]?.session).filter(Boolean);
  }

  // It never throws: the note matters only if the gateway ends, and the turn matters now.
  keepOpenMessages(session, messages) {
    const name = `open-${digest(session)}.json`;
    try {
      if (messages.length) this.#write(name, { version: 1, messages });
      else this.#remove(name);
    } catch (error) {
      this.logger.warn(`agent-todo: ${error.message}`);
    }
  }

  #write(name, value) {
    const file = path.join(this.installation.chats, name);
    fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    fs.writeFileSync(`${file}.new`, JSON.stringify(value), { mode: 0o600 });
    fs.renameSync(`${file}.new`, file);
  }

  #remove(name) {
    fs.rmSync(path.join(this.installation.chats, name), { force: true });
  }

  #read(...names) {
    try {
      return JSON.parse(fs.readFileSync(path.join(this.installation.chats, ...names), "utf8"));
    } catch {
      return undefined;
    }
  }
}
