// Asks a model each question at once, and reads all the answers through one `richscan stream`.
//
//     OPENAI_API_KEY=... MODEL=... node examples/stream_client.mjs QUESTION...
//
// It prints one line of JSON for each: the text as a chat would show it, and the reply's payload.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";

class Richscan {
  #waiting = [];

  constructor(...flags) {
    this.child = spawn("richscan", ["stream", ...flags], { stdio: ["pipe", "pipe", "inherit"] });
    // Each request gets one line, in order.
    createInterface(this.child.stdout).on("line", (line) => this.#waiting.shift()(JSON.parse(line)));
    this.child.on("close", () => {
      for (const resolve of this.#waiting) resolve({ error: "richscan has stopped" });
    });
  }

  async request(fields) {
    this.child.stdin.write(JSON.stringify(fields) + "\n");
    const answer = await new Promise((resolve) => this.#waiting.push(resolve));
    if (answer.error) throw new Error(answer.error);
    return answer;
  }
}

async function* events(question) {
  const { OPENAI_BASE_URL = "https://api.openai.com/v1", OPENAI_API_KEY, MODEL } = process.env;
  const messages = [{ role: "user", content: question }];
  const response = await fetch(`${OPENAI_BASE_URL}/chat/completions`, {
    method: "POST",
    headers: { "Content-Type": "application/json", Authorization: `Bearer ${OPENAI_API_KEY}` },
    body: JSON.stringify({ model: MODEL, messages, stream: true }),
  });
  if (!response.ok) throw new Error(`the model's API answered ${response.status}`);
  for await (const line of createInterface(Readable.fromWeb(response.body))) {
    if (/^data: ?\{/.test(line)) yield JSON.parse(line.slice("data:".length));
  }
}

async function answer(richscan, id, question) {
  let shown = "";
  let reply;
  async function send(fields) {
    const result = await richscan.request({ id, ...fields });
    for (const segment of result.segments) {
      if (segment.type === "text") shown += segment.text;
      if (segment.type === "retraction") shown = ""; // The text so far was reasoning.
    }
    reply ??= result.reply;
  }
  try {
    for await (const event of events(question)) await send({ event });
  } catch (error) {
    console.error(`${question}: ${error.message}`);
    process.exitCode = 1;
  }
  if (!reply) await send({ end: "cut" }); // No event gave a finish reason.
  return { question, shown, reply };
}

const richscan = new Richscan("--channel", "web");
const answers = process.argv.slice(2).map((question, id) => answer(richscan, id, question));
for (const result of await Promise.all(answers)) console.log(JSON.stringify(result));
richscan.child.stdin.end();
