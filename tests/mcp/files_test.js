'use strict';

// The tools for files: read, list, search and edit.

const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const { test } = require('node:test');
const zlib = require('node:zlib');

const { Session } = require('./session');
const { World } = require('./world');

const src = { resource: 'shop/src' };
const notes = { ...src, path: 'notes.txt' };

const numbered = (from, to) =>
  Array.from({ length: to - from + 1 }, (_, i) => `line ${from + i}\n`).join('');

async function openShop(t, ...flags) {
  const world = World.withShop(t);
  return { world, session: await Session.open(world, ['shop', ...flags]) };
}

test('read gives a range of lines, and pages a long one', async (t) => {
  const { world, session } = await openShop(t);
  world.write('src/notes.txt', `${numbered(1, 50000)}end`);
  const lines = (first, last, offset) =>
    session.call('read', { ...notes, first_line: first, last_line: last, offset });
  assert.deepEqual(await lines(40000, 40002),
    { text: numbered(40000, 40002), notes: '', isError: false });
  assert.equal((await lines(undefined, 2)).text, numbered(1, 2));
  assert.equal((await lines(50000, 60000)).text, 'line 50000\nend');
  assert.match((await lines(50002)).notes, /only 50,001 lines/);

  const first = await lines(1001, 3000);
  assert.match(first.notes, /lines 1001 to 2600\. .* offset 16000/);
  assert.equal(first.text + (await lines(1001, 3000, 16000)).text, numbered(1001, 3000));
  assert.match(await session.refusal('read', { ...notes, first_line: 3, last_line: 2 }), /before/);
});

test('a binary file is described', async (t) => {
  const { world, session } = await openShop(t);
  const packed = zlib.gzipSync(numbered(1, 50000));
  world.write('src/deep/lines.gz', packed);
  world.write('src/wide.txt', Buffer.from('\ufeffwide', 'utf16le'));
  world.write('src/colours.log', '\x1b[31mred\x1b[0m\n');
  const read = (path, offset) => session.text('read', { ...src, path, offset });
  const described = `This is compressed with gzip (${packed.length.toLocaleString('en')} bytes), ` +
    'and its bytes are not shown.';
  assert.equal(await read('deep/lines.gz'), described);
  assert.equal(await read('deep/lines.gz', 20000), described);
  assert.match(await read('wide.txt'), /UTF-16/);
  assert.equal(await read('colours.log'), '\x1b[31mred\x1b[0m\n');
  const edit = { ...src, path: 'wide.txt', old: 'w', new: 'W' };
  assert.match(await session.refusal('edit', edit), /UTF-16/);
});

test('list marks folders and gives sizes', async (t) => {
  const { world, session } = await openShop(t);
  world.write('src/lib/empty', '');
  fs.symlinkSync(world.path('shop.db'), world.path('src/link'));
  assert.deepEqual(await session.json('list', src), {
    truncated: false, total: 3, children: ['lib/', 'link', 'notes.txt'], sizes: { 'notes.txt': 8 },
  });
  assert.deepEqual((await session.json('list', { ...src, path: 'lib/' })).sizes, { empty: 0 });
  assert.deepEqual((await session.json('list', notes)).sizes, { 'notes.txt': 8 });
});

test('search finds lines, and passes over what is not the project\'s text', async (t) => {
  const world = World.withShop(t);
  world.write('src/app/main.py', '\ufeffNeedle\r\nhay\r\nlast needle');
  world.write('src/app/latin', Buffer.from('caf\xe9 needle\n', 'latin1'));
  for (const path of ['build/out', '.git/config', 'password']) world.write(`src/${path}`, 'needle');
  world.write('src/blob', 'needle\0');
  world.write('outside', 'needle');
  fs.symlinkSync('../outside', world.path('src/out'));
  fs.symlinkSync('.', world.path('src/loop'));
  world.run('mkfifo', ['src/pipe']);
  world.agents('resource', 'add', 'directory', 'shop/src', '--update', '--exclude', 'build/');
  world.agents('resource', 'add', 'postgres', 'other/db', '--host', world.root,
    '--dbname', 'unused', '--password-file', 'src/password');
  world.agents('resource', 'add', 'file', 'shop/one', '--path', 'src/notes.txt');
  const session = await Session.open(world, ['shop']);
  const search = (pattern, path) => session.text('search', { ...src, pattern, path });

  assert.deepEqual(await session.call('search', { ...src, pattern: 'needle' }), {
    text: 'app/latin:1:caf\\xe9 needle\napp/main.py:3:last needle\n', notes: '', isError: false,
  });
  assert.equal(await search('(?i)^needle$'), 'app/main.py:1:Needle\n');
  assert.equal(await search('h\\w+', 'app/main.py'), 'app/main.py:2:hay\n');
  assert.equal(await search('needle', 'build'), 'build/out:1:needle\n');
  assert.equal(await search('thread'), 'No line matches.');
  assert.equal(await session.text('search', { resource: 'shop/one', pattern: 'w' }),
    'notes.txt:2:two\n');
  for (const [args, said] of [
    [{ path: 'password' }, /a secret/],
    [{ path: 'out' }, /leads out/],
    [{ path: 'apps' }, /does not exist/],
    [{ pattern: 'f(' }, /missing closing parenthesis[^]*\\Q/],
    [{ resource: 'shop/db' }, /database/],
  ]) {
    assert.match(await session.refusal('search', { ...src, pattern: 'needle', ...args }), said);
  }
});

test('search is paged, and bounded whatever the lines and the pattern', async (t) => {
  const { world, session } = await openShop(t);
  world.write('src/many', `${'x'.repeat(500)} hit ${'é'.repeat(500)}\n`.repeat(150));
  const found = [];
  for (let offset = 0; !Number.isNaN(offset);) {
    const page = await session.call('search', { ...src, pattern: 'hit', offset });
    assert.ok(Buffer.byteLength(page.text) <= 16000);
    found.push(...page.text.matchAll(/^many:(\d+):…x+ hit é+…$/gm));
    offset = Number(page.notes.match(/with offset (\d+)/)?.[1]);
  }
  assert.deepEqual(found.map(([, line]) => Number(line) - 1), [...Array(150).keys()]);

  world.write('src/many', `${'a'.repeat(1e6)}!\n`);
  for (const pattern of ['^(a+)+$', '^(a|b)*$']) {
    assert.match(await session.refusal('search', { ...src, pattern }), /too costly/);
  }
  world.write('src/many', 'a'.repeat(5e6));
  assert.match((await session.call('search', { ...src, pattern: 'b' })).notes,
    /'many' was not searched: line 1 is longer/);
});

test('an edit is one step, and changes no other byte', async (t) => {
  const { world, session } = await openShop(t);
  const bytes = (text) => Buffer.from(text, 'latin1');
  const file = world.path('src/notes.txt');
  fs.chmodSync(file, 0o750);
  for (const [before, old, replacement, after] of [
    ['\xef\xbb\xbfcaf\xe9\na b', 'a b', '$& c', '\xef\xbb\xbfcaf\xe9\n$& c'],
    ['1\r\n2\r\n3\r\n4\n', '\n2\n3', '\nx\ny\nz', '1\r\nx\r\ny\r\nz\r\n4\n'],
    ['1\r\n2\n3\n', '2', 'x\ny', '1\r\nx\ny\n3\n'],
    ['1\r\n2\r\n', '1\r\n', '1\n', '1\n2\r\n'],
    ['one\ntwo\n', 'one\n', '', 'two\n'],
  ]) {
    fs.writeFileSync(file, bytes(before));
    await session.call('edit', { ...notes, old, new: replacement, message: 'tidy up' });
    assert.deepEqual(fs.readFileSync(file), bytes(after));
  }
  assert.equal(fs.statSync(file).mode & 0o777, 0o750);
  const [step] = (await session.json('steps')).steps;
  assert.equal(step.prompt, 'tidy up');

  const tried = await session.json('edit', { ...notes, old: 'two', new: '2', dry_run: true });
  assert.match(tried.changes, /-two\n\+2\n/);
  await session.call('revert', { step: step.id });
  assert.equal(world.read('src/notes.txt'), 'one\ntwo\n');
});

test('an edit that does not fit says why, and leaves no trace', async (t) => {
  const { world, session } = await openShop(t);
  world.write('src/notes.txt', 'def total(items):\n\treturn 0\nxxx\n\treturn 0\n');
  for (const [args, said] of [
    [{ old: 'return 0' }, /more than once[^]*lines 2, 4/],
    [{ old: 'xx' }, /more than once/],
    [{ old: 'def total(items):\n    return 0' }, /starts on line 1.*line 2 has "\\treturn 0"/],
    [{ old: '  def total(items):' }, /white space.*line 1 has/],
    [{ old: 'absent' }, /does not have the old text/],
    [{ old: '' }, /write tool/],
    [{ old: 'new' }, /the same/],
    [{ old: 'a', path: 'note.txt' }, /did you mean 'notes.txt'/],
    [{ old: 'a', resource: 'shop/db' }, /database[^]*write tool/],
  ]) {
    assert.match(await session.refusal('edit', { ...notes, new: 'new', ...args }), said);
  }
  assert.deepEqual(world.checkpointIds(), []);
});

test('edits of one file from two servers are all kept', async (t) => {
  const { world, session } = await openShop(t);
  const sessions = [session, await Session.open(world, ['shop'])];
  world.write('src/notes.txt', numbered(1, 8));
  await Promise.all([...Array(8).keys()].map((i) =>
    sessions[i % 2].call('edit', { ...notes, old: `line ${i + 1}`, new: `row ${i + 1}` })));
  assert.equal(world.read('src/notes.txt'), numbered(1, 8).replaceAll('line', 'row'));
});

test('an edit keeps what another program writes during its checkpoint', async (t) => {
  const { world, session } = await openShop(t);
  // The checkpoint has to wait for this database.
  const app = spawn('sqlite3', [world.path('src/a.db')]);
  world.defer(() => app.kill());
  app.stdin.write('CREATE TABLE t (a); BEGIN EXCLUSIVE; SELECT 1;\n');
  await once(app.stdout, 'data');
  const onprogress = () => {
    if (app.stdin.writableEnded) return;
    fs.appendFileSync(world.path('src/notes.txt'), 'three\n');
    app.stdin.end();
  };
  await session.call('edit', { ...notes, old: 'one', new: '1' }, { onprogress });
  assert.equal(world.read('src/notes.txt'), '1\ntwo\nthree\n');
});

test('an edit loses no line that another program appends', async (t) => {
  const { world, session } = await openShop(t);
  world.write('src/notes.txt', 'v0;\n');
  const app = spawn('bash', ['-c', 'for i in {1..200}; do echo line $i >> $0; sleep 0.01; done',
    world.path('src/notes.txt')]);
  let version = 0;
  do {
    const edit = { ...notes, old: `v${version};`, new: `v${version + 1};` };
    if (!(await session.attempt('edit', edit)).isError) version++;
  } while (app.exitCode === null);
  assert.equal(world.read('src/notes.txt'), `v${version};\n${numbered(1, 200)}`);

  const log = fs.openSync(world.path('src/notes.txt'), 'a');
  const edit = { ...notes, old: 'v', new: 'w' };
  assert.match(await session.refusal('edit', edit), /another program is writing/);
  fs.closeSync(log);
  await session.call('edit', edit);
  assert.deepEqual(fs.readdirSync(world.path('src')), ['notes.txt']);
});

test('with --sandbox, edit and search work on the clone', async (t) => {
  const { world, session } = await openShop(t, '--sandbox');
  await session.call('edit', { ...notes, old: 'one', new: 'uno' });
  const { sandbox } = await session.json('edit', { ...notes, old: 'uno', new: 'eins' });
  assert.equal(await session.text('search', { ...src, pattern: 'one|eins' }), 'notes.txt:1:eins\n');
  assert.equal(world.read('src/notes.txt'), 'one\ntwo\n');
  world.agents('sandbox', 'commit', sandbox);
  assert.equal(world.read('src/notes.txt'), 'eins\ntwo\n');
});
