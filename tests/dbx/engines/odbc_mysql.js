'use strict';

const native = require('./mysql.js');

module.exports = {
  ...native,
  program: 'dbx-agent-odbc',
  sources: false,
  streams: false,

  create(world) {
    const { login, judge } = native.create(world);
    return { login: { ...login, url_params: 'Driver=MariaDB Unicode' }, judge };
  },
};
