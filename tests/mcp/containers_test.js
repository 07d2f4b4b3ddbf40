'use strict';

const assert = require('node:assert/strict');
const path = require('node:path');
const { test } = require('node:test');

const { Session } = require('./session');
const { World } = require('./world');

const ENGINE = path.join(__dirname, '../../scripts/container-engine');

function worldWithEngine(t) {
  const world = new World(t);
  world.run(ENGINE, ['start', 'e']);
  world.defer(() => world.run(ENGINE, ['stop', 'e']));
  world.env.PATH = `${world.path('e/bin')}:${world.env.PATH}`;
  delete world.env.CONTAINER_HOST;
  return world;
}

test('a client changes a container and takes that back', async (t) => {
  const world = worldWithEngine(t);
  world.run('podman', ['run', '--detach', '--name=web', 'localhost/busybox', 'sleep', '3600']);
  world.agents('resource', 'add', 'container.podman', 'shop/web', '--container', 'web');
  const session = await Session.open(world, ['shop']);
  const file = { resource: 'shop/web', path: '/etc/os-release' };
  const content = () => world.run('podman', ['exec', 'web', 'cat', file.path]);

  assert.match(await session.text('list', { ...file, path: '/etc' }), /os-release/);
  assert.equal(await session.text('read', file), 'ID=busybox\n');
  assert.match(await session.text('write', { ...file, data: 'ID=new' }), /\+ID=new/);
  assert.equal(content(), 'ID=new');
  await session.call('rollback', { checkpoint: world.checkpointIds()[0] });
  assert.equal(content(), 'ID=busybox');

  assert.ok((await session.json('list', { ...file, path: '/' })).children.includes('etc/'));
  assert.deepEqual((await session.json('list', file)).sizes, { 'os-release': 11 });
  await session.call('edit', { ...file, old: 'busy', new: 'idle' });
  assert.equal(await session.text('search', { ...file, path: '/etc', pattern: 'box' }),
    '/etc/os-release:1:ID=idlebox\n');
});

test("a development container does not show a client another resource's secret", async (t) => {
  const world = worldWithEngine(t);
  world.write('app/.devcontainer.json', '{"image": "localhost/busybox"}');
  world.write('app/password', 'hunter2');
  world.agents('resource', 'add', 'postgres', 'other/db', '--host', world.root,
    '--dbname', 'unused', '--password-file', 'app/password');
  world.agents('resource', 'add', 'container.devcontainer', 'shop/app',
    '--workspace-folder', 'app', '--docker-path', 'podman');
  const session = await Session.open(world, ['shop']);
  const app = { resource: 'shop/app' };

  await session.call('write', { ...app, path: 'notes.txt', data: 'new' });
  assert.equal(world.read('app/notes.txt'), 'new');
  assert.match(await session.refusal('read', { ...app, path: 'password' }), /a secret/);
  await session.call('edit', { ...app, path: 'notes.txt', old: 'new', new: 'hunter1' });
  assert.equal(await session.text('search', { ...app, pattern: 'hunter' }),
    'notes.txt:1:hunter1\n');
});
