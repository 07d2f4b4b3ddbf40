'use strict';

// `agents mcp` behind one of the official SDK clients.

const assert = require('node:assert/strict');
const { once } = require('node:events');

const { AGENTS } = require('./world');

const NAME = { name: 'agents-tests', version: '1' };

const capabilitiesFor = (person) => (person ? { elicitation: {} } : {});

function secondGeneration(parameters, person, options) {
  const { Client } = require('@modelcontextprotocol/client');
  const { StdioClientTransport } = require('@modelcontextprotocol/client/stdio');
  const client = new Client(NAME, { ...options, capabilities: capabilitiesFor(person) });
  if (person) client.setRequestHandler('elicitation/create', person);
  return { client, transport: new StdioClientTransport(parameters), callTool: client.callTool };
}

// By the revision that each one asks for.
const CLIENTS = {
  '2025-06-18': (parameters, person) =>
    secondGeneration(parameters, person, { supportedProtocolVersions: ['2025-06-18'] }),
  '2025-11-25': (parameters, person) => {
    const { Client } = require('@modelcontextprotocol/sdk/client/index.js');
    const { StdioClientTransport } = require('@modelcontextprotocol/sdk/client/stdio.js');
    const { ElicitRequestSchema } = require('@modelcontextprotocol/sdk/types.js');
    const client = new Client(NAME, { capabilities: capabilitiesFor(person) });
    if (person) client.setRequestHandler(ElicitRequestSchema, person);
    return {
      client,
      transport: new StdioClientTransport(parameters),
      callTool: (request, options) => client.callTool(request, undefined, options),
    };
  },
  '2026-07-28': (parameters, person) =>
    secondGeneration(parameters, person, { versionNegotiation: { mode: 'auto' } }),
};

class Session {
  stderr = '';

  // With a `person` to answer its questions, the client offers elicitation.
  static async open(world, args, revision = '2025-11-25', person = undefined) {
    const session = new Session(CLIENTS[revision]({
      command: AGENTS, args: ['mcp', ...args], cwd: world.root, env: world.env, stderr: 'pipe',
    }, person));
    world.defer(() => session.client.close());
    await session.client.connect(session.transport);
    return session;
  }

  constructor({ client, transport, callTool }) {
    Object.assign(this, { client, transport, callTool: callTool.bind(client) });
    transport.setProtocolVersion = (revision) => (this.revision = revision);
    transport.stderr.on('data', (bytes) => (this.stderr += bytes));
  }

  // The result's text, the notes before it, and whether it is an error.
  async attempt(name, args = {}, options = undefined) {
    const { content, isError } = await this.callTool({ name, arguments: args }, options);
    const { text } = content.at(-1);
    if (content.length > 1) return { text, notes: content[0].text.slice(1, -3), isError };
    return { text, notes: text.startsWith('{"note":') ? JSON.parse(text).note : '', isError };
  }

  async call(name, args, options) {
    const result = await this.attempt(name, args, options);
    assert.equal(result.isError, false, result.text);
    return result;
  }

  async text(name, args) {
    return (await this.call(name, args)).text;
  }

  async json(name, args) {
    return JSON.parse(await this.text(name, args));
  }

  async rows(resource, sql) {
    return (await this.json('query', { resource, sql })).rows;
  }

  // The text of a tool error.
  async refusal(name, args) {
    const result = await this.attempt(name, args);
    assert.equal(result.isError, true, result.text);
    return result.text;
  }

  // Waits until the person has been told that.
  async told(text) {
    while (!this.stderr.includes(text)) await once(this.transport.stderr, 'data');
  }
}

module.exports = { REVISIONS: Object.keys(CLIENTS), Session };
