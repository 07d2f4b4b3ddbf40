'use strict';

// A statement that would never end, on each engine.

const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const readline = require('node:readline');
const { test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');

const { ENGINES } = require('./engines');
const { Session } = require('./session');
const { AGENTS, World } = require('./world');

const db = { resource: 'shop/db' };
const TAKES_THE_LOCK = 'UPDATE orders SET quantity = quantity;';
const script = (engine) => `DELETE FROM orders WHERE id = 1; ${engine.endless}`;

// Nothing is left of the statement: no change, no lock, no work on the server.
function assertGone(engine, before) {
  assert.equal(engine.running?.() ?? 0, 0);
  engine.sql(TAKES_THE_LOCK);
  assert.deepEqual(engine.dump(), before);
}

// The client is a shell that holds real pipes to the server, and says when that has ended.
async function startEndless(world, engine, flags, name, args) {
  const client = spawn('bash', ['-c', `
    mkfifo in out; ("$@" < in > out; echo "ended $?") & exec 3> in 4< out
    head -n 1 >&3; echo started; read -r; exec 3>&- 4<&-; wait`,
  'client', AGENTS, 'mcp', 'shop', '--timeout=0', ...flags],
  { cwd: world.root, env: world.env, stdio: ['pipe', 'pipe', 'ignore'] });
  const closed = once(client, 'close');
  world.defer(() => client.stdin.end() && closed);
  const lines = readline.createInterface(client.stdout)[Symbol.asyncIterator]();
  const params = { name, arguments: { ...db, ...args } };
  const request = { jsonrpc: '2.0', id: 1, method: 'tools/call', params };
  client.stdin.write(`${JSON.stringify(request)}\n`);
  await lines.next();
  if (engine.running) while (engine.running() === 0) await sleep(50);
  else await sleep(1000);
  return { client, ending: async () => (await lines.next()).value };
}

for (const [name, setUp] of Object.entries(ENGINES)) {
  test(`${name}: the time limit ends a query, a write and a dry run`, async (t) => {
    const world = new World(t);
    const engine = setUp(world);
    const before = engine.dump();
    const session = await Session.open(world, ['shop', '--timeout=1']);
    for (const [tool, args] of [
      ['query', { sql: engine.endless }],
      ['write', { data: script(engine) }],
      ['write', { data: script(engine), dry_run: true }],
    ]) {
      assert.match(await session.refusal(tool, { ...db, ...args }), /longer than 1 s\nhint: /);
      assertGone(engine, before);
    }
  });

  for (const [tool, flags, leave] of [
    ['query', [], (client) => client.stdin.end()],
    ['write', [], (client) => client.kill('SIGKILL')],
    ['write', ['--sandbox'], (client) => client.stdin.end()],
  ]) {
    test(`${name}: a ${tool} ends when its client has gone [${flags}]`, async (t) => {
      const world = new World(t);
      const engine = setUp(world, { clones: flags.length > 0 });
      const before = engine.dump();
      const args = tool === 'query' ? { sql: engine.endless } : { data: script(engine) };
      const { client, ending } = await startEndless(world, engine, flags, tool, args);
      leave(client);
      assert.equal(await ending(), 'ended 0');
      assertGone(engine, before);
    });
  }
}
