'use strict';

// A session none of whose replies may hold the marker.

const assert = require('node:assert/strict');

const { Session } = require('./session');

const MARKER = 'zebra7';

async function openWatched(world, args = ['shop']) {
  const session = await Session.open(world, args);
  const callTool = session.callTool;
  session.callTool = async (request, options) => {
    const reply = await callTool(request, options);
    const text = JSON.stringify(reply);
    assert.ok(!text.toLowerCase().includes(MARKER), `${JSON.stringify(request)} gave ${text}`);
    return reply;
  };
  return session;
}

const hide = (world, type, name, ...patterns) =>
  world.agents('resource', 'add', type, name, '--update', ...patterns.flatMap((p) => ['--hide', p]));

module.exports = { MARKER, hide, openWatched };
