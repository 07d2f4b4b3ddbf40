'use strict';

// Drives `agents mcp` and DBHub in turn through the official SDK client, and prints their figures
// as JSON. bench/run starts it in an empty folder. Usage: mcp.js RUNS

const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');

const { Client } = require('@modelcontextprotocol/sdk/client/index.js');
const { StdioClientTransport } = require('@modelcontextprotocol/sdk/client/stdio.js');

const ROWS = 10000;
const QUERIES_PER_RUN = 5;
const COLUMNS = ['id', 'customer', 'quantity', 'amount', 'status', 'code', 'email', 'note'];
const TABLE = `
  CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER, quantity INTEGER,
                       amount DOUBLE PRECISION, status TEXT, code TEXT, email TEXT, note TEXT);
  WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${ROWS})
  INSERT INTO orders
  SELECT i, i * 7919 % 100003, i % 9 + 1, i * 37 % 50000 / 4.0,
         CASE i % 3 WHEN 0 THEN 'open' WHEN 1 THEN 'paid' ELSE 'shipped' END,
         'SKU-' || (i * 104729 % 999983), 'customer' || i || '@example.com',
         'Leave parcel number ' || i || ' at the front desk'
  FROM n;`;

const run = (program, args, input) => execFileSync(program, args, { input, stdio: 'pipe' });

// Each makes the table, registers it under its own name, and gives DBHub's DSN.
const ENGINES = {
  SQLite(name) {
    run('sqlite3', ['data.db'], TABLE);
    run('agents', ['resource', 'add', 'sqlite', name, '--path', 'data.db']);
    return `sqlite://${path.resolve('data.db')}`;
  },
  PostgreSQL(name) {
    const { AGENTS_TEST_PG_SOCKET: socket, AGENTS_TEST_PG_PORT: port } = process.env;
    const psql = ['-X', '-v', 'ON_ERROR_STOP=1'];
    run('psql', [...psql, '-h', socket, '-p', port, '-U', 'admin', 'postgres'],
      "CREATE ROLE mcp LOGIN PASSWORD 'mcp'; CREATE DATABASE mcp OWNER mcp");
    const url = `postgres://mcp:mcp@127.0.0.1:${port}/mcp?sslmode=disable`;
    run('psql', [...psql, url], TABLE);
    run('agents', ['resource', 'add', 'postgres', name, '--connection-string', url]);
    return url;
  },
};

function agents(resource) {
  return {
    command: 'agents',
    args: ['mcp', resource, '--max-page', '4000000'],
    request: (sql) => ({ name: 'query', arguments: { resource, sql, max_rows: ROWS } }),
    table: (parsed) => parsed.rows,
  };
}

function dbhub(dsn) {
  const script = path.join(process.env.NODE_PATH, '@bytebase/dbhub/dist/index.js');
  return {
    command: process.execPath,
    args: [script, '--transport', 'stdio', '--dsn', dsn],
    request: (sql) => ({ name: 'execute_sql', arguments: { sql } }),
    table: (parsed) => parsed.data.rows.map((row) => COLUMNS.map((column) => row[column])),
  };
}

function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

function peakBytes(pid) {
  return fs.readFileSync(`/proc/${pid}/status`, 'utf8').match(/VmHWM:\s*(\d+)/)[1] * 1024;
}

const secondsSince = (began) => (performance.now() - began) / 1000;

// One life of a server. A result counts once the client has parsed its rows.
async function measure({ command, args, request, table }) {
  const client = new Client({ name: 'bench', version: '1' });
  const transport = new StdioClientTransport({ command, args, env: process.env, stderr: 'ignore' });
  const query = async (sql) => {
    const { content, isError } = await client.callTool(request(sql));
    assert.ok(!isError, content[0].text);
    return JSON.parse(content[0].text);
  };

  let began = performance.now();
  await client.connect(transport);
  await query('SELECT * FROM orders WHERE id = 1');
  const start = secondsSince(began);

  const times = [];
  let parsed;
  while (times.length < QUERIES_PER_RUN) {
    began = performance.now();
    parsed = await query('SELECT * FROM orders ORDER BY id');
    times.push(secondsSince(began));
  }
  const peak = peakBytes(transport.pid);
  await client.close();
  return { figures: { start, large: median(times), peak }, rows: table(parsed) };
}

async function compare(engine, runs) {
  const servers = [agents(engine), dbhub(ENGINES[engine](engine))];
  const lives = { agents: [], dbhub: [] };
  for (let i = 0; i <= runs; ++i) {
    const [ours, theirs] = [await measure(servers[0]), await measure(servers[1])];
    assert.equal(ours.rows.length, ROWS);
    assert.deepEqual(ours.rows, theirs.rows);
    if (i === 0) continue; // The first pair warms the client's code and the page cache.
    lives.agents.push(ours.figures);
    lives.dbhub.push(theirs.figures);
  }
  return lives;
}

async function main(runs) {
  const figures = {};
  for (const engine of Object.keys(ENGINES)) figures[engine] = await compare(engine, runs);
  console.log(JSON.stringify(figures));
}

main(Number(process.argv[2]));
