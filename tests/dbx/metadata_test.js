'use strict';

// The metadata contract, for the engine that the argument names.

const assert = require('node:assert/strict');
const { after, before, test } = require('node:test');
const { World, loadEngine } = require('./world.js');

const engine = loadEngine(process.argv[2]);
const world = new World({ after });

// Nothing is created in the order in which it must be listed.
const SHOP = [
  `CREATE TABLE products (sku INTEGER NOT NULL, maker INTEGER NOT NULL, code VARCHAR(8) UNIQUE,
     PRIMARY KEY (maker, sku))`,
  `CREATE TABLE orders (id INTEGER NOT NULL PRIMARY KEY, total DECIMAL(12,2),
     city VARCHAR(40) DEFAULT 'Oslo' NOT NULL, b INTEGER, a INTEGER,
     CONSTRAINT sold FOREIGN KEY (b, a) REFERENCES products (maker, sku))`,
  'CREATE VIEW big_orders AS SELECT id, total FROM orders WHERE total > 100',
  ...(engine.comments ?? []),
  'CREATE INDEX z_pair ON orders (b, a)',
  'CREATE UNIQUE INDEX by_place ON orders (city, total)',
];
const ORDERS = { table: 'orders' };
const OF_A_TABLE = [
  'get_columns',
  'list_indexes',
  'list_foreign_keys',
  'list_triggers',
  'list_constraints',
];

const fields = (items, ...names) => items.map((item) => names.map((name) => item[name]));
const sorted = (names) => [...names].sort();

let session, login, judge;

before(async () => {
  ({ session, login, judge } = await world.connect(engine));
  await session.run(...SHOP);
  if (engine.judgeMakesTrigger) engine.trigger.forEach((sql) => judge(sql));
  else await session.run(...(engine.trigger ?? []));
});

test('lists databases and schemas by name', async () => {
  const databases = await session.names('list_databases');
  assert.ok(databases.length > 0);
  assert.deepEqual(databases, sorted(databases));
  const schemas = await session.call('list_schemas', { database: '' });
  const all = await session.call('list_schemas', { show_system_schemas: true });
  assert.deepEqual([schemas, all], [sorted(schemas), sorted(all)]);
  assert.ok(!schemas.includes('information_schema') && schemas.every((each) => all.includes(each)));
  const one = all.slice(0, 1);
  assert.deepEqual(
    await session.call('list_schemas', { visible_schemas: [...one, 'absent'] }),
    one,
  );
});

test('lists tables by name, with normalized types', async () => {
  const expected = [
    ['big_orders', 'VIEW'],
    ['orders', 'TABLE'],
    ['products', 'TABLE'],
  ];
  for (const scope of [{ database: '', schema: '' }, { database: login.database }]) {
    assert.deepEqual(
      fields(await session.call('list_tables', scope), 'name', 'table_type'),
      expected,
    );
  }
  const objects = await session.call('list_objects', { object_types: ['TABLE', 'VIEW'] });
  assert.deepEqual(fields(objects, 'name', 'object_type'), expected);
});

test('narrows a list by type, by filter and by position', async () => {
  const names = (options) => session.names('list_tables', options);
  assert.deepEqual(await names({ objectTypes: ['VIEW'] }), ['big_orders']);
  assert.deepEqual(await names({ filter: 'ORDER' }), ['big_orders', 'orders']);
  assert.deepEqual(await names({ filter: 'pdt' }), ['products']);
  assert.deepEqual(await names({ offset: 1, limit: 1 }), ['orders']);
  assert.deepEqual(await names({ filter: 'order', offset: 1, limit: -1 }), ['orders']);
  assert.deepEqual(await names({ filter: 'all or' }), engine.comments ? ['orders'] : []);
});

test('describes columns in table order', async () => {
  const columns = await session.call('get_columns', ORDERS);
  assert.deepEqual(fields(columns, 'name', 'is_nullable', 'is_primary_key'), [
    ['id', false, true],
    ['total', true, false],
    ['city', false, false],
    ['b', true, false],
    ['a', true, false],
  ]);
  const [, total, city] = columns;
  assert.match(total.data_type, /^(decimal|numeric)\(12,2\)$/i);
  assert.deepEqual(
    [total.numeric_precision, total.numeric_scale, total.column_default],
    [12, 2, null],
  );
  assert.equal(total.comment, engine.comments ? 'In euros' : null);
  assert.match(city.column_default, /^'Oslo'/);
  assert.equal(city.character_maximum_length, engine.sizes ? 40 : null);
  assert.deepEqual(await session.names('get_columns', { table: 'big_orders' }), ['id', 'total']);
});

test('gives one entry for each index, with its columns in key order', async () => {
  const indexes = await session.call('list_indexes', ORDERS);
  const names = indexes.map((index) => index.name);
  assert.deepEqual(names, sorted(names));
  assert.deepEqual(
    fields(
      indexes.filter((index) => !index.is_primary),
      'name',
      'columns',
      'is_unique',
    ),
    [
      ['by_place', ['city', 'total'], true],
      ['z_pair', ['b', 'a'], false],
    ],
  );
  for (const [table, key] of [
    ['orders', ['id']],
    ['products', ['maker', 'sku']],
  ]) {
    const primary = (await session.call('list_indexes', { table })).filter(
      (each) => each.is_primary,
    );
    assert.deepEqual(fields(primary, 'columns', 'is_unique'), [[key, true]]);
  }
});

test('gives outgoing foreign keys, pair by pair', async () => {
  const pairs = await session.call('list_foreign_keys', ORDERS);
  assert.deepEqual(fields(pairs, 'column', 'ref_table', 'ref_column'), [
    ['b', 'products', 'maker'],
    ['a', 'products', 'sku'],
  ]);
  assert.equal(pairs[0].name, pairs[1].name);
  assert.deepEqual(await session.call('list_foreign_keys', { table: 'products' }), []);
});

test('gives constraints', async () => {
  const own = await session.call('list_constraints', { table: 'products' });
  assert.deepEqual(fields(own, 'constraint_type', 'columns').sort(), [
    ['PRIMARY KEY', ['maker', 'sku']],
    ['UNIQUE', ['code']],
  ]);
  const foreign = (await session.call('list_constraints', ORDERS)).filter(
    (each) => each.constraint_type === 'FOREIGN KEY',
  );
  assert.deepEqual(fields(foreign, 'columns', 'ref_table', 'ref_columns'), [
    [['b', 'a'], 'products', ['maker', 'sku']],
  ]);
});

test('gives triggers, or an empty list', async () => {
  assert.deepEqual(
    fields(await session.call('list_triggers', ORDERS), 'name', 'timing', 'event'),
    engine.trigger ? [['audit', 'AFTER', 'INSERT']] : [],
  );
});

test('has empty lists for a missing table, and no DDL', async () => {
  for (const method of OF_A_TABLE)
    assert.deepEqual(await session.call(method, { table: 'order_' }), []);
  assert.match((await session.fails('get_table_ddl', { table: 'order_' })).message, /order_/);
});

test('completes names', async () => {
  const search = (params) => session.call('completion_assistant_search_v1', params);
  const found = async (params) => fields((await search(params)).candidates, 'name', 'kind');
  const kinds = { object_kinds: ['table', 'view'] };
  assert.deepEqual(await found({ ...kinds, mask: 'ORD' }), [['orders', 'table']]);
  assert.deepEqual(await found({ ...kinds, mask: 'ORD', case_sensitive: true }), []);
  assert.deepEqual(await found({ ...kinds, mask: 'ord', match_mode: 'contains' }), [
    ['big_orders', 'view'],
    ['orders', 'table'],
  ]);
  assert.deepEqual(await found({ object_kinds: ['column'], mask: 'c', parent_name: 'orders' }), [
    ['city', 'column'],
  ]);
  assert.equal((await search({ ...kinds, mask: '', max_results: 2 })).incomplete, true);
  assert.equal((await search({ ...kinds, mask: '', max_results: 3 })).incomplete, false);
  await session.call('list_data_types');
});

test('shows DDL that creates the same again', async () => {
  const describe = () => Promise.all(OF_A_TABLE.map((method) => session.call(method, ORDERS)));
  const view = { name: 'big_orders', object_type: 'VIEW' };
  const source = await session[engine.sources ? 'call' : 'fails']('get_object_source', view);
  await session.fails('get_object_source', { ...view, name: 'absent' });
  const ddl = await session.call('get_table_ddl', ORDERS);
  const before = await describe();

  await session.run('DROP VIEW big_orders', 'DROP TABLE orders', ddl);
  const again = await describe();
  assert.deepEqual(
    fields(again[0], 'name', 'data_type', 'is_nullable', 'column_default'),
    fields(before[0], 'name', 'data_type', 'is_nullable', 'column_default'),
  );
  assert.deepEqual(
    fields(again[1], 'columns', 'is_unique', 'is_primary').sort(),
    fields(before[1], 'columns', 'is_unique', 'is_primary').sort(),
  );
  assert.deepEqual(
    fields(again[2], 'column', 'ref_column'),
    fields(before[2], 'column', 'ref_column'),
  );
  if (!engine.sources) return;
  await session.run(source.source);
  assert.deepEqual(await session.names('get_columns', { table: 'big_orders' }), ['id', 'total']);
});

test('takes any name for a name', async () => {
  const schema = engine.schemas ? `${login.username ?? 's'}'"\`\\{name}; --` : '';
  const prefix = engine.schemas ? `${engine.quoted(schema)}.` : '';
  engine.allowSchemas(judge, login);
  if (engine.schemas) await session.run(`CREATE SCHEMA ${engine.quoted(schema)}`);
  const names = [
    "x'; DROP TABLE orders; --",
    'a"b`c',
    'back\\',
    '%',
    'a.b',
    '{schema} $1 ?',
    'Ünï 表',
  ];
  for (const name of names) {
    const quoted = engine.quoted(name);
    await session.run(`CREATE TABLE ${prefix}${quoted} (${quoted} INTEGER NOT NULL PRIMARY KEY)`);
  }
  const listed = await session.names('list_tables', { schema });
  assert.deepEqual(
    listed.filter((name) => names.includes(name)),
    sorted(names),
  );
  for (const table of names) {
    const params = { schema, table };
    assert.deepEqual(await session.names('get_columns', params), [table]);
    assert.deepEqual(fields(await session.call('list_indexes', params), 'columns'), [[[table]]]);
    assert.equal((await session.call('list_constraints', params)).length, 1);
    assert.deepEqual(await session.call('list_foreign_keys', params), []);
    assert.deepEqual(await session.call('list_triggers', params), []);
    assert.ok((await session.call('get_table_ddl', params)).includes(engine.quoted(table)));
  }
  if (engine.schemas)
    assert.deepEqual(await session.call('list_tables', { schema: "' OR ''='" }), []);
  assert.deepEqual(await session.column('SELECT count(*) FROM orders'), [0]);
});
