'use strict';

// `hide` on each kind of resource that holds files. Every hidden file holds the marker.

const assert = require('node:assert/strict');
const { randomBytes } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');

const { MARKER, hide, openWatched } = require('./watched');
const { World } = require('./world');

const src = { resource: 'shop/src' };
const ACCOUNTS = `CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT, token TEXT);
                  INSERT INTO users VALUES (1, 'Ada', '${MARKER}')`;

function worldWithSecrets(t) {
  const world = World.withShop(t);
  world.write('src/.env', `A=1\nKEY=${MARKER}\n`);
  world.write('src/.env.example', 'KEY=fill me in\n');
  world.write('src/secrets/deep/keys.csv', `key\n${MARKER}\n`);
  hide(world, 'directory', 'shop/src', '.env*', '!.env.example', '/secrets/');
  return world;
}

async function refusesToRead(session, resource, paths) {
  for (const each of paths) {
    assert.match(await session.refusal('read', { resource, path: each }), /is hidden/, each);
  }
}

test('a hidden file is listed, but not read under any of its names', async (t) => {
  const world = worldWithSecrets(t);
  fs.symlinkSync('.env', world.path('src/soft'));
  fs.symlinkSync('secrets/deep', world.path('src/door'));
  fs.linkSync(world.path('src/secrets/deep/keys.csv'), world.path('src/hard'));
  world.write('src/conf/real', MARKER);
  fs.symlinkSync('conf/real', world.path('src/.env.local'));
  const session = await openWatched(world);
  await refusesToRead(session, 'shop/src', ['.env', './conf/../.env', world.path('src/.env'), 'soft',
    'secrets/deep/keys.csv', 'door/keys.csv', 'hard', '.env.local', 'conf/real']);
  assert.match(await session.text('list', src), /"\.env"/);
  assert.equal(await session.text('search', { ...src, pattern: 'KEY' }),
    '.env.example:1:KEY=fill me in\n');
  assert.match(await session.refusal('edit', { ...src, path: '.env', old: 'A=1', new: 'A=2' }), /hidden/);
  assert.match(await session.text('delete', { ...src, path: 'hard', dry_run: true }), /hard/);
  assert.match(world.agents('resource', 'read', 'shop/src', '.env'), /zebra7/);
});

test('patches and conflicts leave its lines out, and it comes back whole', async (t) => {
  const world = worldWithSecrets(t);
  const checkpoint = world.agents('checkpoint', 'shop');
  const session = await openWatched(world);
  const overwrite = { ...src, path: '.env', data: 'A=1\nKEY=mine\n' };
  assert.match(await session.text('write', { ...overwrite, dry_run: true }), /content is hidden/);
  const { step_id: step } = await session.json('write', overwrite);
  await session.call('delete', { ...src, path: 'secrets' });
  await session.call('write', { ...src, path: 'notes.txt', data: 'three\n' });
  world.agents('run', 'shop', '--', 'sh', '-c', `printf 'A=1\\nKEY=${MARKER}-2\\n' > src/.env`);

  assert.match(await session.text('diff', { checkpoint }), /\.env[^]*\+three/);
  assert.match(await session.text('steps'), /sh \[hidden\]/);
  assert.match(await session.refusal('revert', { step }), /\.env[^]*\[hidden\]/);
  await session.call('rollback', { checkpoint, dry_run: true });
  await session.call('rollback', { checkpoint });
  assert.equal(world.read('src/.env'), `A=1\nKEY=${MARKER}\n`);
  assert.equal(world.read('src/secrets/deep/keys.csv'), `key\n${MARKER}\n`);
});

test('it stays hidden in a sandbox, and in the resources around and inside', async (t) => {
  const world = worldWithSecrets(t);
  world.write('outer/inner/a.key', MARKER);
  world.agents('resource', 'add', 'directory', 'shop/deep', '--path', 'src/secrets/deep');
  world.agents('resource', 'add', 'file', 'shop/env', '--path', 'src/.env');
  world.agents('resource', 'add', 'directory', 'shop/outer', '--path', 'outer');
  world.agents('resource', 'add', 'directory', 'other/inner', '--path', 'outer/inner', '--hide', '*.key');
  world.agents('resource', 'add', 'duckdb', 'shop/duck', '--path', 'new.duckdb', '--allow-missing');
  world.agents('resource', 'write', 'shop/duck', '--data', 'CREATE TABLE t (a INTEGER)');
  const session = await openWatched(world, ['shop', '--sandbox']);
  await session.refusal('query', { resource: 'shop/duck', sql: "FROM 'src/secrets/deep/keys.csv'" });
  await refusesToRead(session, 'shop/deep', ['keys.csv']);
  await refusesToRead(session, 'shop/env', ['.env']);
  await refusesToRead(session, 'shop/outer', ['inner/a.key']);
  await session.call('write', { ...src, path: 'notes.txt', data: 'three\n' });
  await refusesToRead(session, 'shop/src', ['.env']);
  await session.call('delete', { ...src, path: '.env' });
  assert.match(await session.text('diff'), /\.env/);
});

test('a folder does not give away the hidden columns of a database in it', async (t) => {
  const world = worldWithSecrets(t);
  world.sqlite('src/app.db', ACCOUNTS);
  world.agents('resource', 'add', 'sqlite', 'other/app', '--path', 'src/app.db', '--hide', '*.token');
  const checkpoint = world.agents('checkpoint', 'shop');
  const session = await openWatched(world);
  await refusesToRead(session, 'shop/src', ['app.db', 'app.db-wal']);
  world.sqlite('src/app.db', `UPDATE users SET token = '${MARKER}-2'`);
  assert.match(await session.text('diff', { checkpoint }), /token: +'\[hidden\]'/);
  world.sqlite('src/app.db', 'ALTER TABLE users DROP COLUMN token');
  assert.match(await session.text('diff', { checkpoint }), /column token dropped/);
});

test('a language server does not get to see it', async (t) => {
  const world = new World(t);
  world.write('code/keys.h', `static const char *const key = "${MARKER}";\n`);
  world.write('code/main.c', '#include "keys.h"\nint main(void) { return *key; }\n');
  world.agents('resource', 'add', 'lsp.clangd', 'shop/code', '--root', 'code', '--hide', 'keys.h');
  assert.match(world.agents('resource', 'read', 'shop/code', 'main.c#key'), /zebra7/);
  const session = await openWatched(world);
  const code = { resource: 'shop/code' };
  await refusesToRead(session, 'shop/code', ['keys.h', 'keys.h#', 'keys.h#key']);
  assert.match(await session.text('read', { ...code, path: 'main.c' }), /function main/);
  await session.attempt('read', { ...code, path: 'main.c#key' });
});

test('in a container, by whatever link', async (t) => {
  const world = new World(t);
  const engine = path.join(__dirname, '../../scripts/container-engine');
  world.run(engine, ['start', 'e']);
  world.defer(() => world.run(engine, ['stop', 'e']));
  world.env.PATH = `${world.path('e/bin')}:${world.env.PATH}`;
  delete world.env.CONTAINER_HOST;
  world.run('podman', ['run', '--detach', '--name=web', 'localhost/busybox', 'sleep', '3600']);
  const shell = (script) => world.run('podman', ['exec', 'web', 'sh', '-c', script]);
  shell(`echo ${MARKER} > /etc/app.key; ln -s /etc/app.key /etc/soft`);
  world.agents('resource', 'add', 'container.podman', 'shop/web', '--container', 'web', '--hide', '/etc/*.key');
  const session = await openWatched(world);
  await refusesToRead(session, 'shop/web', ['/etc/app.key', 'etc/soft']);
  const gone = await session.json('delete', { resource: 'shop/web', path: '/etc/app.key' });
  await session.call('revert', { step: gone.step_id });
  assert.equal(shell('cat /etc/app.key'), MARKER);
});

test('in a bucket', async (t) => {
  const world = new World(t);
  const bucket = `hide${randomBytes(4).toString('hex')}`;
  const endpoint = `http://127.0.0.1:${process.env.AGENTS_TEST_S3_PORT}`;
  world.run('curl', ['-fsS', '--noproxy', '*', '-X', 'PUT', '--aws-sigv4', 'aws:amz:us-east-1:s3',
    '--user', 'test-key-id:test/secret+key', `${endpoint}/${bucket}`]);
  world.agents('resource', 'add', 'cloud.s3', 'shop/media', '--bucket', bucket, '--endpoint', endpoint,
    '--access-key-id', 'test-key-id', '--secret-access-key', 'test/secret+key', '--hide', 'private/');
  world.agents('resource', 'write', 'shop/media', 'private/a.txt', '--data', MARKER);
  const session = await openWatched(world);
  await refusesToRead(session, 'shop/media', ['private/a.txt']);
  const gone = await session.json('delete', { resource: 'shop/media', path: 'private/' });
  await session.call('revert', { step: gone.step_id });
  assert.equal(world.agents('resource', 'read', 'shop/media', 'private/a.txt'), MARKER);
});

test('a database whose catalog cannot be followed runs no SQL', async (t) => {
  const world = new World(t);
  world.sqlite('erp.db', ACCOUNTS);
  world.agents('resource', 'add', 'odbc', 'shop/erp', '--connection-string',
    `Driver=SQLite3;Database=${world.path('erp.db')}`, '--hide', 'users.token');
  const session = await openWatched(world);
  const erp = { resource: 'shop/erp' };
  assert.match(await session.refusal('query', { ...erp, sql: 'SELECT * FROM users' }), /runs no SQL/);
  assert.match(await session.text('describe', erp), /token/);
});
