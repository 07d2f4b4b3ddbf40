'use strict';

// The execution contract, for the engine that the argument names.

const assert = require('node:assert/strict');
const { after, before, test } = require('node:test');
const { Session, World, loadEngine, range } = require('./world.js');

const engine = loadEngine(process.argv[2]);
const world = new World({ after });

const COUNTED = (last) => `SELECT i FROM n WHERE i <= ${last} ORDER BY i`;
// Without the hint, MySQL would store all but the last of the joins before it gave a row.
const SELECT = 'SELECT /*+ NO_BNL() */';
const ENDLESS_ROWS = `${SELECT} a.i FROM n a, n b, n c, n d, n e`;
const ENDLESS_WORK = `${SELECT} max(a.i + b.i + c.i + d.i + e.i) FROM n a, n b, n c, n d, n e`;
const insert = (...ids) => `INSERT INTO pets (id) VALUES (${ids.join('), (')})`;
const firsts = (page) => page.rows.map((row) => row[0]);

let agent, login, judge, onlooker;

before(async () => {
  ({ agent, login, judge, session: onlooker } = await world.connect(engine));
  await onlooker.run(
    'CREATE TABLE n (i INTEGER)',
    `INSERT INTO n VALUES (${range(1, 1000).join('), (')})`,
    'CREATE TABLE pets (id INTEGER PRIMARY KEY, name VARCHAR(20))',
  );
});

// A test with a session of its own, and no pets.
function withSession(name, body) {
  test(name, async () => {
    await onlooker.run('DELETE FROM pets');
    const session = await agent.open(login);
    try {
      await body(session);
    } finally {
      await session.call('close_session');
    }
  });
}

// As others see them.
async function committedPets() {
  const sql = 'SELECT id FROM pets ORDER BY id';
  return judge ? judge(sql).split('\n').filter(Boolean).map(Number) : onlooker.column(sql);
}

async function readToEnd(session, page, pageSize) {
  const values = firsts(page);
  while (page.has_more) {
    page = await session.call('fetch_query_page', { sessionId: page.session_id, pageSize });
    values.push(...firsts(page));
  }
  return values;
}

withSession('gives rows, or a count, as the engine says', async (session) => {
  const changed = await session.query(`${insert(1, 2, 3)};`);
  assert.deepEqual([changed.columns, changed.rows, changed.affected_rows], [[], [], 3]);
  assert.equal(
    (await session.query("UPDATE pets SET name = 'é;''' WHERE id < 3")).affected_rows,
    2,
  );
  const read = await session.query('/* c */ SELECT id, name, id FROM pets ORDER BY 1 ; ;\n');
  assert.deepEqual(read.columns, ['id', 'name', 'id']);
  assert.deepEqual(read.rows, [
    [1, "é;'", 1],
    [2, "é;'", 2],
    [3, null, 3],
  ]);
  assert.deepEqual([read.affected_rows, read.column_types.length], [0, 3]);
  assert.deepEqual((await session.query('SELECT id FROM pets WHERE id < 0')).columns, ['id']);
  assert.deepEqual((await session.query(' -- nothing')).columns, []);
  assert.notDeepEqual((await session.query('EXPLAIN SELECT * FROM pets')).rows, []);
});

withSession('runs several statements, and gives the first result', async (session) => {
  assert.deepEqual(await session.column(`${COUNTED(2)}; ${insert(1)}; ${COUNTED(5)}`), [1, 2]);
  assert.deepEqual(await committedPets(), [1]);
});

withSession('is truncated only if a further row exists', async (session) => {
  for (const rows of [4, 5, 6]) {
    const result = await session.query(COUNTED(rows), { maxRows: 5, fetchSize: 5 });
    assert.deepEqual([firsts(result), result.truncated], [range(1, Math.min(rows, 5)), rows > 5]);
  }
  assert.deepEqual(await session.column(COUNTED(9), { maxRows: 0 }), [1]);
  assert.deepEqual(
    await session.column(COUNTED(9), { maxRows: 2 ** 31 - 1, fetchSize: 2 }),
    range(1, 9),
  );
  const capped = await session.query('SELECT a.i FROM n a, n b WHERE b.i <= 11', { maxRows: null });
  assert.deepEqual([capped.rows.length, capped.truncated], [10000, true]);
});

if (engine.returning) {
  withSession('finishes a write whose rows are capped or left unread', async (session) => {
    const sql = (test) => `INSERT INTO pets (id) SELECT i FROM n WHERE i ${test} RETURNING id`;
    const capped = await session.query(sql('<= 500'), { maxRows: 2 });
    assert.deepEqual([capped.rows.length, capped.truncated], [2, true]);
    const page = await session.call('execute_query_page', { sql: sql('> 500'), pageSize: 1 });
    assert.deepEqual(await committedPets(), range(1, 1000));
    assert.equal((await readToEnd(session, page, 400)).length, 500);
  });
}

if (engine.streams) {
  withSession('caps 100 million rows, and endless ones, in little memory', async (session) => {
    await session.run('BEGIN', insert(1));
    for (const sql of [`${SELECT} a.i, b.i FROM n a, n b, n c WHERE c.i <= 100`, ENDLESS_ROWS]) {
      for (const each of [session, onlooker]) {
        const result = await each.query(sql, { maxRows: 100 });
        assert.deepEqual([result.rows.length, result.truncated], [100, true]);
      }
    }
    // The sanitizers keep freed memory, and a shadow of the rest.
    const most = engine.megabytes + (process.env.ASAN_OPTIONS ? 500 : 0);
    assert.ok(agent.peakMegabytes() < most, `${agent.peakMegabytes()} MB`);
    await session.run('COMMIT');
    assert.deepEqual(await committedPets(), [1]);
  });

  withSession('pages through endless rows while the host keeps it alive', async (session) => {
    const page = await session.call('start_table_read', {
      sql: ENDLESS_ROWS,
      maxRows: 2 ** 31 - 1,
    });
    const cursor = { sessionId: page.session_id };
    await session.call('validate_connection');
    assert.equal((await session.call('fetch_table_read_page', cursor)).rows.length, 100);
    assert.equal(await session.call('close_query_session', cursor), false);
    assert.equal(await session.call('close_table_read_session', cursor), true);
    assert.deepEqual(await session.column(COUNTED(1)), [1]);
  });
}

withSession('pages with an exact end', async (session) => {
  for (const rows of [5, 6, 7]) {
    const first = await session.call('execute_query_page', {
      sql: COUNTED(rows),
      pageSize: 3,
      maxRows: 6,
    });
    assert.deepEqual([firsts(first), first.has_more, first.truncated], [[1, 2, 3], true, false]);
    const cursor = { sessionId: first.session_id, pageSize: 3 };
    const last = await session.call('fetch_query_page', cursor);
    assert.deepEqual([firsts(last), last.columns], [range(4, Math.min(rows, 6)), ['i']]);
    assert.deepEqual(
      [last.has_more, last.session_id, last.truncated],
      [false, undefined, rows > 6],
    );
    assert.equal((await session.fails('fetch_query_page', cursor)).category, 'protocol');
    assert.equal(await session.call('close_query_session', cursor), false);
  }
});

withSession('holds several cursors while other requests run', async (session) => {
  const open = (sql, maxRows) => session.call('execute_query_page', { sql, pageSize: 2, maxRows });
  await session.run(insert(1, 2, 3, 4));
  const pets = await open('SELECT id FROM pets ORDER BY id');
  const short = await open(COUNTED(900), 700);
  const long = await open('SELECT 1000 * a.i + b.i FROM n a, n b WHERE a.i <= 80 ORDER BY 1', 1e6);
  const unwanted = await open(COUNTED(900));
  assert.deepEqual(await session.names('list_tables'), ['n', 'pets']);
  await session.run('DELETE FROM pets', insert(9));
  assert.deepEqual(await committedPets(), [9]);
  assert.equal(await session.call('close_query_session', { sessionId: unwanted.session_id }), true);
  assert.deepEqual(await readToEnd(session, short, 300), range(1, 700));
  assert.deepEqual(await readToEnd(session, long, 5000), range(1001, 81000));
  assert.deepEqual(await readToEnd(session, pets, 1), [1, 2, 3, 4]);
});

withSession('holds a transaction across requests, in its session alone', async (session) => {
  await session.run('BEGIN', insert(1));
  assert.deepEqual(await onlooker.column('SELECT id FROM pets'), []);
  await session.run('ROLLBACK;', 'BEGIN', insert(2), 'COMMIT', insert(3), 'BEGIN', insert(4));
  await session.call('close_session');
  assert.deepEqual(await committedPets(), [2, 3]);
});

withSession('keeps temporary tables to their session', async (session) => {
  await session.run('CREATE TEMPORARY TABLE mine (x INTEGER)', 'SELECT * FROM mine');
  await onlooker.fails('execute_query', { sql: 'SELECT * FROM mine' });
});

withSession('runs a transaction all or nothing', async (session) => {
  const done = await session.call('execute_transaction', { statements: [insert(1, 2), insert(3)] });
  assert.deepEqual([done.affected_rows, done.rows], [3, []]);
  await session.fails('execute_transaction', { statements: [insert(4), insert(1)] });
  await session.fails('execute_transaction', { statements: [insert(5), 'COMMIT', insert(1)] });
  await session.run(insert(6));
  assert.deepEqual(await committedPets(), [1, 2, 3, 6]);
});

withSession('never ends an open transaction for one of its own', async (session) => {
  await session.run('BEGIN', insert(1));
  await session.fails('execute_transaction', { statements: [insert(2), insert(1)] });
  await session[engine.savepoints ? 'call' : 'fails']('execute_transaction', {
    statements: [insert(3)],
  });
  await session.fails('begin_manual_transaction');
  assert.deepEqual(await committedPets(), []);
  await session.run('COMMIT');
  assert.deepEqual(await committedPets(), engine.savepoints ? [1, 3] : [1]);
});

withSession('runs a batch up to its first failure', async (session) => {
  const done = await session.call('execute_batch', { statements: [insert(1), ' ', insert(2, 3)] });
  assert.equal(done.affected_rows, 3);
  const error = await session.fails('execute_batch', {
    statements: [insert(4), insert(1), insert(5)],
  });
  assert.match(error.message, /^Statement 2 failed: /);
  assert.deepEqual(await committedPets(), [1, 2, 3, 4]);
});

withSession('turns auto-commit off for a manual transaction', async (session) => {
  await session.call('begin_manual_transaction');
  await session.run(insert(1), 'COMMIT', insert(2));
  await session.call('rollback_manual_transaction');
  await session.call('begin_manual_transaction');
  await session.run(insert(3));
  assert.deepEqual(await committedPets(), [1]);
  await session.call('commit_manual_transaction');
  await session.fails('commit_manual_transaction');
  await session.run(insert(4));
  assert.deepEqual(await committedPets(), [1, 3, 4]);
});

withSession('reports a manual commit as done only if it is', async (session) => {
  await session.call('begin_manual_transaction');
  await session.run(insert(1));
  await session.fails('execute_query', { sql: insert(1) });
  const { error } = await agent.send('commit_manual_transaction', { agentSessionId: session.id });
  assert.deepEqual(await committedPets(), error ? [] : [1]);
});

withSession('selects a schema for one request', async (session) => {
  const schema = `${login.username ?? 's'}"'\`; --{}`;
  if (engine.schemas) {
    const table = `${engine.quoted(schema)}.n`;
    engine.allowSchemas(judge, login);
    await session.run(
      `CREATE SCHEMA ${engine.quoted(schema)}`,
      `CREATE TABLE ${table} (i INTEGER)`,
    );
    await session.call('execute_transaction', {
      statements: ['INSERT INTO n VALUES (-1)'],
      schema,
    });
  }
  const there = engine.schemas ? [-1] : [1];
  assert.deepEqual(await session.column(COUNTED(1), { schema }), there);
  assert.deepEqual(await session.names('list_tables'), ['n', 'pets']);
  assert.deepEqual(await session.column(COUNTED(1), { schema }), there);
  assert.deepEqual(await onlooker.column(COUNTED(1)), [1]);
  assert.deepEqual(await session.column(COUNTED(1), { schema: ' ' }), [1]);

  // Neither a failed transaction nor its rollback may leave the session in the wrong schema.
  await session.query('BEGIN', { schema });
  await session.fails('execute_query', { sql: 'SELECT * FROM missing' });
  await session.query('ROLLBACK', { schema });
  assert.deepEqual(await session.column(COUNTED(1)), [1]);
});

if (engine.interrupts) {
  withSession('answers other sessions while one works, and cancels that', async (session) => {
    const { session_id: sessionId } = await session.call('execute_query_page', {
      sql: COUNTED(900),
    });
    const running = session.fails('execute_query', { sql: ENDLESS_WORK });
    const others = await Promise.all(range(1, 4).map(() => agent.open(login)));
    const answers = await Promise.all(others.map((each, i) => each.column(COUNTED(i + 1))));
    assert.deepEqual(
      answers,
      range(1, 4).map((last) => range(1, last)),
    );
    await Promise.all(others.map((each) => each.call('close_session')));

    assert.deepEqual(await session.call('cancel_session'), { ok: true });
    assert.equal((await running).category, 'canceled');
    await session.fails('fetch_query_page', { sessionId });
    await session.call('cancel_session');
    assert.deepEqual(await session.column(COUNTED(2)), [1, 2]);
  });

  withSession('times out, and goes on', async (session) => {
    const error = await session.fails('execute_query', { sql: ENDLESS_WORK, timeoutSecs: 1 });
    assert.equal(error.category, 'timeout');
    assert.deepEqual(await session.column(COUNTED(2), { timeoutSecs: 3600 }), [1, 2]);
  });
}

withSession("keeps the session at the engine's error", async (session) => {
  const error = await session.fails('execute_query', { sql: 'SELECT * FROM citys' });
  assert.deepEqual([error.category, error.sessionDisposition], ['sql', 'keep']);
  assert.match(error.message, /citys/);
  assert.deepEqual(await session.call('validate_session'), { ok: true });
});

if (engine.plans) {
  withSession('explains a write without running it', async (session) => {
    assert.match(
      (await session.call('get_explain_info', { sql: 'SELECT * FROM pets;' })).plan,
      /pets/,
    );
    await session.call('get_explain_info', { sql: COUNTED(3), mode: 'autotrace' });
    const write = await session.call('get_explain_info', { sql: insert(1), mode: 'autotrace' });
    assert.equal(write.has_actual_stats, false);
    await session.fails('get_explain_info', { sql: `SELECT 1; ${insert(2)}` });
    assert.deepEqual(await committedPets(), []);
  });
}

test('speaks version 1, with one connection or none', async () => {
  const session = new Session(agent);
  const tested = await agent.call('test_connection', login);
  assert.ok(tested.ok && tested.databaseInfo.productName);
  assert.equal((await session.fails('list_tables')).message, 'Not connected');
  await session.call('connect', login);
  assert.equal((await session.call('connection_info')).identifierQuote, engine.quote);
  assert.deepEqual(await session.column(COUNTED(2)), [1, 2]);
  await session.call('disconnect');
  assert.equal(
    (await session.fails('execute_query', { sql: 'SELECT 1' })).message,
    'Not connected',
  );
});
