'use strict';

// What must work in every revision.

const assert = require('node:assert/strict');
const { test } = require('node:test');

const { REVISIONS, Session } = require('./session');
const { ENDLESS, World } = require('./world');

const READING = [
  'describe', 'diff', 'list', 'log', 'query', 'read', 'resources', 'search', 'steps',
];
const DESTRUCTIVE = ['delete', 'edit', 'revert', 'rollback', 'write'];

const namesOf = (tools) => tools.map((tool) => tool.name).sort();

for (const revision of REVISIONS) {
  const open = (world, ...flags) => Session.open(world, ['shop', ...flags], revision);

  test(`${revision}: lists thirteen annotated tools in under 8 kB`, async (t) => {
    const session = await open(World.withShop(t));
    assert.equal(session.revision, revision);
    assert.equal(session.client.getServerVersion().name, 'agents');
    assert.match(session.client.getInstructions(), /`revert`/);

    const listed = await session.client.listTools();
    const { tools } = listed;
    assert.ok(Buffer.byteLength(JSON.stringify(listed)) < 7700);
    assert.deepEqual(namesOf(tools), [...READING, ...DESTRUCTIVE, 'checkpoint'].sort());
    const marked = (hint) => namesOf(tools.filter((tool) => tool.annotations[hint]));
    assert.deepEqual(marked('readOnlyHint'), READING);
    assert.deepEqual(marked('destructiveHint'), DESTRUCTIVE);
    const { inputSchema } = tools.find((tool) => tool.name === 'query');
    assert.deepEqual(inputSchema.required, ['resource', 'sql']);
    assert.equal(inputSchema.properties.max_rows.type, 'integer');
  });

  test(`${revision}: a write names the step and the checkpoint that take it back`, async (t) => {
    const world = World.withShop(t);
    const session = await open(world);
    const before = world.dump();
    const wipe = { resource: 'shop/db', data: 'DELETE FROM orders' };
    const written = await session.json('write', wipe);
    assert.match(written.changes, /orders: 3 rows deleted/);
    assert.ok(written.message.includes(`revert with step ${written.step_id}`));
    assert.notEqual(world.dump(), before);
    const restored = await session.json('rollback', { checkpoint: written.checkpoint_id });
    assert.match(restored.changes, /orders: 3 rows inserted/);
    assert.equal(world.dump(), before);
  });

  test(`${revision}: offers each resource's schema`, async (t) => {
    const world = World.withShop(t);
    world.agents('resource', 'add', 'file', 'shop/notíz', '--path', 'src/notes.txt');
    const { client } = await open(world);
    const { resources } = await client.listResources();
    assert.deepEqual(resources.map((each) => each.name), ['shop/db', 'shop/notíz', 'shop/src']);
    const texts = [];
    for (const { uri } of resources) {
      assert.equal(new URL(uri).href, uri);
      texts.push((await client.readResource({ uri })).contents[0].text);
    }
    assert.match(texts[0], /CREATE TABLE orders/);
    assert.deepEqual(JSON.parse(texts[2]).children, ['notes.txt']);
    assert.deepEqual((await client.listResourceTemplates()).resourceTemplates, []);
    await assert.rejects(client.readResource({ uri: 'agents:///shop/x/schema' }), /not found/);
  });

  test(`${revision}: progress is sent, and cancelling stops a statement`, async (t) => {
    const session = await open(World.withShop(t));
    const controller = new AbortController();
    const onprogress = ({ message }) => controller.abort(message);
    await assert.rejects(session.attempt('query', { resource: 'shop/db', sql: ENDLESS },
      { signal: controller.signal, onprogress }), /Running the query/);
    assert.deepEqual(await session.rows('shop/db', 'SELECT count(*) FROM orders'), [[3]]);
  });

  test(`${revision}: --read-only hides and refuses the writing tools`, async (t) => {
    const world = World.withShop(t);
    const checkpoint = world.agents('checkpoint', 'shop');
    world.write('src/notes.txt', 'later');
    const before = world.dump();
    const session = await open(world, '--read-only');
    assert.deepEqual(namesOf((await session.client.listTools()).tools), READING);
    for (const [name, args] of [
      ['write', { resource: 'shop/db', data: 'DELETE FROM orders' }],
      ['delete', { resource: 'shop/db', path: 'orders' }],
      ['checkpoint', {}],
      ['rollback', { checkpoint }],
      ['revert', { step: 'last' }],
    ]) {
      assert.match(await session.refusal(name, args), /read-only/);
    }
    await session.refusal('query', { resource: 'shop/db', sql: 'DELETE FROM orders RETURNING id' });
    assert.match(await session.text('diff', { checkpoint }), /\+later/);
    assert.equal(world.dump(), before);
    assert.equal(world.read('src/notes.txt'), 'later');
    assert.deepEqual(world.checkpointIds(), [checkpoint]);
  });
}
