// Times OpenClaw's parsers from inside Node: `node openclaw.mjs FOLDER VERSION parse|stream`.
// The first input line is the messages, as JSON. Each later line is a number of seconds: the
// messages are read again and again for that long, and one line of JSON comes back.
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const [folder, version, job] = process.argv.slice(2);
const load = (name) => import(pathToFileURL(join(folder, "package", "dist", name)));

const readers = {
  async "2026.5.3 parse"() {
    const { r: splitMedia } = await load("parse-DWh0nZqt.js");
    const { t: parseTags } = await load("directive-tags-C-I_C_jr.js");
    return (text, found) => {
      const media = splitMedia(text);
      found.sources += media.mediaUrls?.length ?? 0;
      if (parseTags(media.text).replyToCurrent) found.tagged++;
    };
  },
  async "2026.9.6 parse"() {
    const { t: parse } = await load("reply-directives-CeJbvk_b.mjs");
    return (text, found) => {
      const reply = parse(text);
      found.sources += reply.mediaUrls?.length ?? 0;
      if (reply.replyToCurrent) found.tagged++;
    };
  },
  async "2026.9.6 stream"() {
    const { t: newStream } = await load("streaming-directives-5QCrCZMI.mjs");
    const more = { final: false };
    const last = { final: true };
    return (chunks, found) => {
      const stream = newStream();
      let tagged = false;
      for (const chunk of chunks) if (stream.consume(chunk, more)?.replyToCurrent) tagged = true;
      if (stream.consume("", last)?.replyToCurrent || tagged) found.tagged++;
    };
  },
};

const read = await readers[`${version} ${job}`]();
let messages;
for await (const line of createInterface({ input: process.stdin })) {
  if (!messages) {
    messages = JSON.parse(line);
    continue;
  }
  const start = performance.now();
  let found, elapsed;
  let passes = 0;
  do {
    found = { tagged: 0, sources: 0 };
    for (const message of messages) read(message, found);
    passes++;
    elapsed = (performance.now() - start) / 1000;
  } while (elapsed < Number(line));
  console.log(JSON.stringify({ seconds: elapsed / passes, found }));
}
