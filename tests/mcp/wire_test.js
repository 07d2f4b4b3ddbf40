'use strict';

// Lines that no SDK client would send, and the life of the process.

const assert = require('node:assert/strict');
const { spawn, spawnSync } = require('node:child_process');
const { once } = require('node:events');
const readline = require('node:readline');
const { test } = require('node:test');

const { AGENTS, ENDLESS, World } = require('./world');

const VERSION = 'io.modelcontextprotocol/protocolVersion';
const CAPABILITIES = 'io.modelcontextprotocol/clientCapabilities';
const MODERN = { [VERSION]: '2026-07-28', [CAPABILITIES]: {} };

const message = (id, method, params) => JSON.stringify({ jsonrpc: '2.0', id, method, params });
const tool = (id, name, args, meta) =>
  message(id, 'tools/call', { name, arguments: { resource: 'shop/db', ...args }, _meta: meta });
const cancel = (requestId) => message(undefined, 'notifications/cancelled', { requestId });
const endless = (id) => tool(id, 'query', { sql: ENDLESS }, { progressToken: 'endless' });

function start(world) {
  const child = spawn(AGENTS, ['mcp', 'shop'], { env: world.env });
  const exited = once(child, 'exit');
  world.defer(() => child.kill('SIGKILL') && exited);
  const lines = readline.createInterface(child.stdout)[Symbol.asyncIterator]();
  const send = (line) => {
    child.stdin.write(line);
    child.stdin.write('\n');
  };
  // Undefined at the end of the output.
  const receive = async () => {
    const { done, value } = await lines.next();
    return done ? undefined : JSON.parse(value);
  };
  const ask = (line) => {
    send(line);
    return receive();
  };
  return { child, exited, send, receive, ask };
}

function runToEnd(world, input, args = ['shop']) {
  return spawnSync(AGENTS, ['mcp', ...args], { env: world.env, input, encoding: 'utf8' });
}

test('a malformed line gets an error, and the server goes on', async (t) => {
  const server = start(World.withShop(t));
  for (const [line, code, id = null] of [
    ['not JSON', -32700],
    ['{"jsonrpc":"2.0","id":1,"method":', -32700],
    [`${message(1, 'ping')}\0junk`, -32700],
    [Buffer.from(message(1, 'caf\xe9'), 'latin1'), -32700],
    ['{"jsonrpc":"2.0","id":1e999,"method":"ping"}', -32700],
    ['['.repeat(1000000), -32700],
    [message(1, 'ping', { text: 'x'.repeat(17 << 20) }), -32600],
    [`[${message(1, 'ping')}]`, -32600],
    ['7', -32600],
    ['{}', -32600],
    [message(null, 'ping'), -32600],
    [message({}, 'ping'), -32600],
    ['{"id":2,"method":"ping"}', -32600, 2],
    [message(3, 42), -32600, 3],
    [message(4, 'ping', 'text'), -32600, 4],
    [message('five', 'prompts/list'), -32601, 'five'],
    [message(6, 'tools/call'), -32602, 6],
    [message(7, 'initialize', []), -32602, 7],
    [message(8, 'resources/read', { uri: 1 }), -32602, 8],
    [message(9, 'resources/list', { cursor: 'x' }), -32602, 9],
  ]) {
    const answer = await server.ask(line);
    assert.deepEqual([answer.id, answer.error?.code], [id, code], String(line).slice(0, 60));
    assert.deepEqual(await server.ask(message(0, 'ping', { text: '['.repeat(99) })),
      { jsonrpc: '2.0', id: 0, result: {} });
  }
});

test('blank lines, notifications and responses get no answer', (t) => {
  const { stdout, status } = runToEnd(World.withShop(t), [
    '', ' \r', message(undefined, 'unknown'), cancel(1), cancel({}),
    '{"jsonrpc":"2.0","id":1,"result":{}}',
    '{"jsonrpc":"2.0","id":9007199254740993,"method":"ping"}',
  ].join('\r\n'));
  assert.deepEqual([stdout, status], ['{"jsonrpc":"2.0","id":9007199254740993,"result":{}}\n', 0]);
});

test('each era negotiates by its own rules', async (t) => {
  const { ask } = start(World.withShop(t));
  const old = await ask(message(1, 'initialize', { protocolVersion: '2024-11-05' }));
  assert.equal(old.result.protocolVersion, '2025-11-25');
  const supported = ['2026-07-28', '2025-11-25', '2025-06-18'];
  const { result } = await ask(message(2, 'server/discover', { _meta: MODERN }));
  assert.deepEqual([result.supportedVersions, result.resultType], [supported, 'complete']);
  const future = await ask(message(3, 'tools/list', { _meta: { ...MODERN, [VERSION]: '2030' } }));
  assert.equal(future.error.code, -32022);
  assert.deepEqual(future.error.data, { supported, requested: '2030' });
  for (const [line, code] of [
    [message(4, 'server/discover'), -32602],
    [message(5, 'tools/list', { _meta: { [VERSION]: '2026-07-28' } }), -32602],
    [message(6, 'resources/read', { uri: 'x' }), -32002],
    [message(7, 'resources/read', { uri: 'x', _meta: MODERN }), -32602],
  ]) {
    assert.equal((await ask(line)).error.code, code);
  }
  assert.equal((await ask(tool(8, 'list', {}))).result.resultType, undefined);
});

test('the end of the input answers what is pending, in order', (t) => {
  const { stdout, status } = runToEnd(World.withShop(t), [
    tool(1, 'write', { data: 'DELETE FROM orders' }),
    tool(2, 'query', { sql: 'SELECT count(*) FROM orders' }),
  ].join('\n'));
  const answers = stdout.trim().split('\n').map((line) => JSON.parse(line));
  assert.deepEqual([answers.map((each) => each.id), status], [[1, 2], 0]);
  assert.deepEqual(JSON.parse(answers[1].result.content[0].text).rows, [[0]]);
});

test('ping and cancellation work while a tool runs', async (t) => {
  const world = World.withShop(t);
  const before = world.dump();
  const { ask, send, receive, child } = start(world);
  assert.equal((await ask(endless('slow'))).params.progressToken, 'endless');
  send(tool('queued', 'write', { data: 'DELETE FROM orders' }));
  assert.equal((await ask(message(1, 'ping'))).id, 1);
  assert.equal((await ask(message(2, 'tools/list'))).id, 2);
  send(cancel('queued'));
  send(cancel('slow'));
  assert.equal((await ask(tool(3, 'list', {}))).id, 3);
  child.stdin.end();
  assert.equal(await receive(), undefined);
  assert.equal(world.dump(), before);
});

test('a cancelled script leaves nothing, and its progress only grows', async (t) => {
  const world = World.withShop(t);
  const before = world.dump();
  const { ask, send, receive } = start(world);
  const data = `DELETE FROM orders; ${ENDLESS}`;
  const seen = [await ask(tool(1, 'write', { data }, { progressToken: 5 }))];
  send(cancel(1));
  send(tool(2, 'list', {}));
  while (seen.at(-1).id === undefined) seen.push(await receive());
  const next = seen.pop();
  assert.equal(next.id, 2);
  assert.match(next.result.content[0].text, /cancelled call of write ended with: error/);
  seen.forEach(({ params }, i) => {
    assert.equal(params.progressToken, 5);
    assert.ok(params.progress > (seen[i - 1]?.params.progress ?? 0));
  });
  assert.equal(world.dump(), before);
});

test('SIGTERM ends an idle server and a busy one', async (t) => {
  const world = World.withShop(t);
  for (const line of [message(1, 'ping'), endless(1)]) {
    const server = start(world);
    await server.ask(line);
    server.child.kill('SIGTERM');
    assert.deepEqual(await server.exited, [0, null]);
  }
});

test('a client that stops listening ends the server', async (t) => {
  const server = start(World.withShop(t));
  await server.ask(endless(1));
  server.child.stdout.destroy();
  assert.deepEqual(await server.exited, [0, null]);
});

test('a wrong command line fails before any protocol', (t) => {
  const world = World.withShop(t);
  for (const [args, status, said] of [
    [[], 2, /SELECTOR/],
    [['shop', '--read-only', '--sandbox'], 2, /either/],
    [['shpo'], 1, /did you mean 'shop'/],
  ]) {
    const result = runToEnd(world, '', args);
    assert.deepEqual([result.status, result.stdout], [status, '']);
    assert.match(result.stderr, said);
  }
});

test("the person's yes counts once, and only for the call that it was given to", async (t) => {
  const world = World.withShop(t);
  const checkpoint = world.agents('checkpoint', 'shop');
  world.write('src/notes.txt', 'later');
  const server = start(world);
  const rollback = async (args, requestState) => (await server.ask(message(1, 'tools/call', {
    name: 'rollback',
    arguments: { checkpoint, ...args },
    inputResponses: { confirm: { action: 'accept', content: { confirm: true } } },
    requestState,
    _meta: { ...MODERN, [CAPABILITIES]: { elicitation: { form: {} } } },
  }))).result;

  const narrow = await rollback({ resource: 'shop/src' }, 'made up');
  const whole = await rollback({}, narrow.requestState);
  assert.deepEqual([narrow.resultType, whole.resultType], ['input_required', 'input_required']);
  assert.equal(world.read('src/notes.txt'), 'later');
  assert.equal((await rollback({}, whole.requestState)).isError, false);
  assert.equal(world.read('src/notes.txt'), 'one\ntwo\n');
  world.write('src/notes.txt', 'later');
  assert.equal((await rollback({}, whole.requestState)).resultType, 'input_required');
});

test('the end of the input is no yes', (t) => {
  const world = World.withShop(t);
  const checkpoint = world.agents('checkpoint', 'shop');
  world.write('src/notes.txt', 'later');
  const hello = { protocolVersion: '2025-11-25', capabilities: { elicitation: {} } };
  const call = tool(2, 'rollback', { resource: 'shop', checkpoint });
  assert.match(runToEnd(world, `${message(1, 'initialize', hello)}\n${call}\n`).stdout,
    /elicitation\/create[^]*did not answer/);
  assert.equal(world.read('src/notes.txt'), 'later');
});
