'use strict';

const native = require('./sqlite.js');

module.exports = {
  program: 'dbx-agent-odbc',
  returning: false,
  schemas: false,
  sources: false,
  trigger: native.trigger,

  create(world) {
    const { login, judge } = native.create(world);
    return { login: { ...login, url_params: 'profile=sqlite' }, judge };
  },
};
