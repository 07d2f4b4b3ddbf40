'use strict';

// A throwaway folder with a state folder of its own, and the person who works in it.

const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const AGENTS = path.join(process.env.AGENTS_BIN_DIR, 'agents');

const SHOP = `
  CREATE TABLE products (id INTEGER PRIMARY KEY, name VARCHAR(20) NOT NULL);
  CREATE TABLE orders (id INTEGER PRIMARY KEY, product INTEGER NOT NULL, quantity INTEGER);
  INSERT INTO products VALUES (1, 'Teapot'), (2, 'Mug');
  INSERT INTO orders VALUES (1, 1, 1), (2, 2, 6), (3, 2, 2);`;

// A prefix for SQL, which gives the table `n` with the column `i` from 1 to `count`.
const numbers = (count) =>
  `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})`;
const ENDLESS = `${numbers(1e15)} SELECT count(*) FROM n`;

class World {
  #cleanups = [];

  constructor(test) {
    this.root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'agents-mcp-')));
    this.env = { ...process.env, AGENTS_HOME: this.path('state') };
    this.defer(() => fs.rmSync(this.root, { recursive: true }));
    this.defer(() => this.#waitForUpkeep());
    test.after(async () => {
      for (const cleanup of this.#cleanups.reverse()) await cleanup();
    });
  }

  // A command may have left it at work in the state folder.
  #waitForUpkeep() {
    const lock = 'state/locks/upkeep';
    if (this.exists(lock)) this.run('flock', [lock, 'true']);
  }

  // With the SQLite database shop/db, and the folder shop/src.
  static withShop(test) {
    const world = new World(test);
    world.sqlite('shop.db', SHOP);
    world.write('src/notes.txt', 'one\ntwo\n');
    world.agents('resource', 'add', 'sqlite', 'shop/db', '--path', 'shop.db');
    world.agents('resource', 'add', 'directory', 'shop/src', '--path', 'src');
    return world;
  }

  // Runs it when the test ends, before whatever was deferred earlier.
  defer(cleanup) {
    this.#cleanups.push(cleanup);
  }

  path(name) {
    return path.join(this.root, name);
  }

  read(name) {
    return fs.readFileSync(this.path(name), 'utf8');
  }

  exists(name) {
    return fs.existsSync(this.path(name));
  }

  write(name, data) {
    fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), data);
  }

  // The program's output. It throws unless the program succeeds.
  run(program, args, input = '') {
    const options = { cwd: this.root, env: this.env, encoding: 'utf8', maxBuffer: Infinity };
    return execFileSync(program, args, { ...options, input, stdio: 'pipe' }).trim();
  }

  agents(...args) {
    return this.run(AGENTS, args);
  }

  sqlite(file, sql) {
    return this.run('sqlite3', ['-bail', file], sql);
  }

  dump(file = 'shop.db') {
    return this.sqlite(file, '.dump');
  }

  checkpointIds() {
    return JSON.parse(this.agents('log', '--json')).checkpoints.map((each) => each.id);
  }
}

module.exports = { AGENTS, ENDLESS, SHOP, World, numbers };
