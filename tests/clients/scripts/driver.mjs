// Runs calls on the client for a Go test: a line [name, args, options] in, a line {ok} or {error} out.
// Names are Python's. With the argument `fetch`, it uses the transport that other runtimes have.
import dns from 'node:dns';
import process from 'node:process';
import * as beacon from './beacon.mjs';

const { lookup } = dns;
dns.lookup = (host, ...rest) => lookup(host.endsWith('.test') ? '127.0.0.1' : host, ...rest);

// Not readline, which in some runtimes also ends a line at U+2028.
async function* lines() {
  let rest = '';
  for await (const chunk of process.stdin.setEncoding('utf8')) {
    const parts = (rest + chunk).split('\n');
    rest = parts.pop();
    yield* parts;
  }
}

const input = lines();
const hear = async () => beacon.parse((await input.next()).value ?? 'null');
const say = (value) => process.stdout.write(`${beacon.canonical(value)}\n`);
const camel = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
const transport = process.argv[2] === 'fetch' ? { fetch } : {};
let client;

function adopt(granted) {
  client = granted.client;
  return granted.result;
}

const special = {
  new: (_, options) => void (client = new beacon.Beacon({ ...transport, ...options })),
  acquire: async ([entity, declared], options) =>
    adopt(await beacon.Beacon.acquire({ ...transport, ...options, identity: await beacon.generateIdentity(), entity, beacon: declared })),
  auth: async ([keyFile], options) =>
    adopt(await beacon.Beacon.auth({ ...transport, ...options, identity: await beacon.loadOrCreateIdentity(keyFile) })),
  agent: async ([keyFile, entity], options) => (client = await beacon.Beacon.agent({ ...transport, ...options, keyFile, entity })).apiKey,
  offline: ([name, ...args]) => beacon[camel(name)](...args),
  // The handler lasts until the test says whether to go on.
  follow([path], { since, cursor_file }) {
    const stream = client.stream(path, async (event, data) => {
      say({ event, data });
      if (!(await hear())) stream.close();
    }, { since, cursorFile: cursor_file });
    return stream.done;
  },
  async converse([messages, count], { several }) {
    const socket = several ? await client.openSocket() : client.socket(), heard = [];
    socket.addEventListener('open', () => messages.forEach((message) => socket.send(beacon.canonical(message))));
    socket.addEventListener('message', ({ data }) => heard.push(beacon.parse(data)) === count && socket.close());
    await new Promise((resolve) => socket.addEventListener('close', resolve));
    return heard;
  },
};

for (let line; (line = await hear());) {
  const [name, args, options] = line;
  try {
    say({ ok: (await (special[name] ? special[name](args, options ?? {}) : client[camel(name)](...args, options ?? undefined))) ?? null });
  } catch (error) {
    say({ error: { code: error.code ?? 'local', message: error.stack, status: error.status, retry_after: error.retryAfter, detail: error.detail } });
  }
}
