'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');

const { Session } = require('./session');
const { World } = require('./world');

const code = { resource: 'shop/code' };

function worldWithCode(t) {
  const world = new World(t);
  world.write('code/sum.h', 'int add(int a, int b);\n');
  world.write('code/main.c', '#include "sum.h"\nint main(void) { return add(1, 2); }\n');
  world.agents('resource', 'add', 'lsp.clangd', 'shop/code', '--root', 'code');
  return world;
}

// The processes that work in a folder.
function processesIn(folder) {
  return fs.readdirSync('/proc').filter((id) => {
    try {
      return fs.readlinkSync(`/proc/${id}/cwd`) === folder;
    } catch {
      return false;
    }
  });
}

test('one server answers every call, and sees outside edits and rollbacks', async (t) => {
  const world = worldWithCode(t);
  const session = await Session.open(world, ['shop']);
  const main = { ...code, path: 'main.c' };
  assert.match(await session.text('read', main), /Diagnostics:\n {2}none/);
  const server = processesIn(world.path('code'));
  assert.equal(server.length, 1);
  assert.match(await session.text('list', main), /"main"/);
  const checkpoint = world.agents('checkpoint', 'shop');

  const rename = { ...code, path: 'main.c#add', data: 'plus' };
  assert.match(await session.text('write', { ...rename, dry_run: true }), /\+int plus/);
  assert.match(world.read('code/sum.h'), /add/);
  await session.call('write', rename);
  assert.equal(world.read('code/sum.h'), 'int plus(int a, int b);\n');

  world.write('code/sum.h', 'int plus(int a);\n');
  assert.match(await session.text('read', main), /Too many arguments/);
  await session.call('rollback', { checkpoint });
  assert.match(await session.text('read', { ...code, path: 'main.c#add' }), /sum\.h:1:5/);
  assert.deepEqual(processesIn(world.path('code')), server);
  assert.deepEqual(fs.readdirSync(world.path('code')), ['main.c', 'sum.h']);
});

test('edit and search see the text of a file, and not the report on it', async (t) => {
  const world = worldWithCode(t);
  const session = await Session.open(world, ['shop']);
  await session.call('edit', { ...code, path: 'main.c', old: '1, 2', new: '3, 4' });
  await session.call('edit', { ...code, path: 'main.c#', old: '3', new: '5' });
  await session.refusal('edit', { ...code, path: 'main.c#add', old: 'add', new: 'plus' });
  assert.equal(await session.text('search', { ...code, pattern: 'return' }),
    'main.c:2:int main(void) { return add(5, 4); }\n');
  assert.equal((await session.json('list', code)).sizes['sum.h'], 23);
});

test('with --sandbox, a rename reaches the original when a person commits', async (t) => {
  const world = worldWithCode(t);
  const session = await Session.open(world, ['shop', '--sandbox']);
  const { sandbox } = await session.json('write', { ...code, path: 'sum.h#add', data: 'plus' });
  assert.match(await session.text('read', { ...code, path: 'sum.h#plus' }), /main\.c:2:25/);
  assert.match(world.read('code/main.c'), /add\(1, 2\)/);
  world.agents('sandbox', 'commit', sandbox);
  assert.match(world.read('code/main.c'), /plus\(1, 2\)/);
});
