'use strict';

// A throwaway folder, and a host's end of the pipes to agents.

const assert = require('node:assert/strict');
const { execFileSync, spawn } = require('node:child_process');
const { randomBytes } = require('node:crypto');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const readline = require('node:readline');
const { checkError, checkResult } = require('./contract.js');

const programPath = (name) => path.resolve(process.env.AGENTS_BIN_DIR, name);

// Every reply to call() and fails() is held to the contract.
class Agent {
  #waiting = new Map();
  #lastId = 0;

  constructor(program, options) {
    this.process = spawn(programPath(program), { ...options, stdio: ['pipe', 'pipe', 'inherit'] });
    this.exited = once(this.process, 'close').then(([status]) => status);
    this.ready = this.reply(undefined);
    readline.createInterface(this.process.stdout).on('line', (line) => {
      const message = JSON.parse(line);
      assert.ok(this.#waiting.has(message.id), `nobody waits for ${line}`);
      this.#waiting.get(message.id)(message);
      this.#waiting.delete(message.id);
    });
  }

  // The next message with this id.
  reply(id) {
    return Promise.race([
      new Promise((resolve) => this.#waiting.set(id, resolve)),
      this.exited.then((status) => assert.fail(`the agent ended with ${status}`)),
    ]);
  }

  // Sends the line as it is.
  exchange(line, id = null) {
    this.process.stdin.write(line);
    this.process.stdin.write('\n');
    return this.reply(id);
  }

  async send(method, params) {
    const id = ++this.#lastId;
    const reply = await this.exchange(JSON.stringify({ jsonrpc: '2.0', id, method, params }), id);
    assert.notEqual('result' in reply, 'error' in reply);
    return reply;
  }

  async call(method, params) {
    const { result, error } = await this.send(method, params);
    if (error) assert.fail(`${method} ${JSON.stringify(params)}: ${error.message}`);
    checkResult(result, method);
    return result;
  }

  // The error's message and data, in one object.
  async fails(method, params) {
    const { result, error } = await this.send(method, params);
    if (!error) assert.fail(`${method} ${JSON.stringify(params)} gave ${JSON.stringify(result)}`);
    checkError(error, method, params);
    return { message: error.message, ...error.data };
  }

  async open(login) {
    const session = new Session(this, randomBytes(16).toString('hex'));
    await session.call('open_session', login);
    return session;
  }

  peakMegabytes() {
    const status = fs.readFileSync(`/proc/${this.process.pid}/status`, 'utf8');
    return (status.match(/VmHWM:\s*(\d+)/)[1] * 1024) / 1e6;
  }

  // Gives the exit status.
  end() {
    this.process.stdin.end();
    return this.exited;
  }
}

class Session {
  // Without an id it is the one session of version 1.
  constructor(agent, id) {
    this.agent = agent;
    this.id = id;
  }

  call(method, params) {
    return this.agent.call(method, { ...params, agentSessionId: this.id });
  }

  fails(method, params) {
    return this.agent.fails(method, { ...params, agentSessionId: this.id });
  }

  query(sql, params) {
    return this.call('execute_query', { sql, ...params });
  }

  async run(...statements) {
    for (const sql of statements) await this.query(sql);
  }

  async column(sql, params) {
    return (await this.query(sql, params)).rows.map((row) => row[0]);
  }

  async names(method, params) {
    return (await this.call(method, params)).map((each) => each.name);
  }
}

class World {
  #cleanups = [];

  // `hooks` is a test, or anything else with after().
  constructor(hooks) {
    this.root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'agents-dbx-')));
    this.defer(() => fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 5 }));
    hooks.after(async () => {
      const failures = [];
      for (const cleanup of this.#cleanups.reverse()) {
        await Promise.resolve()
          .then(cleanup)
          .catch((failure) => failures.push(failure));
      }
      assert.deepEqual(failures, []);
    });
  }

  // Runs it at the end, before whatever was deferred earlier.
  defer(cleanup) {
    this.#cleanups.push(cleanup);
  }

  path(name) {
    return path.join(this.root, name);
  }

  uniqueName() {
    return `dbx${randomBytes(6).toString('hex')}`;
  }

  // The program's output. It throws unless the program succeeds.
  run(program, args, input = '') {
    return execFileSync(program, args, { input, encoding: 'utf8', stdio: 'pipe' }).trim();
  }

  async start(program) {
    const agent = new Agent(program, {
      cwd: this.root,
      env: { ...process.env, TMPDIR: this.root },
    });
    this.defer(async () => assert.equal(await agent.end(), 0));
    assert.deepEqual(await agent.ready, { ready: true });
    return agent;
  }

  // A new database of one of engines/, its agent, and a session.
  async connect(engine) {
    const { login, judge } = engine.create(this);
    const agent = await this.start(engine.program);
    await agent.call('handshake', { appVersion: '', supportedProtocolVersions: [2] });
    return { login, judge, agent, session: await agent.open(login) };
  }
}

function loadEngine(name) {
  const engine = {
    quote: '"',
    returning: true,
    schemas: true,
    savepoints: true,
    sizes: true,
    streams: true,
    interrupts: true,
    sources: true,
    plans: true,
    megabytes: 40,
    allowSchemas() {},
    ...require(`./engines/${name}.js`),
  };
  const { quote } = engine;
  return { ...engine, quoted: (text) => quote + text.replaceAll(quote, quote + quote) + quote };
}

// The numbers from `first` through `last`.
const range = (first, last) => Array.from({ length: last - first + 1 }, (_, i) => first + i);

module.exports = { Session, World, loadEngine, programPath, range };
