'use strict';

const js = require('@eslint/js');
const globals = require('globals');

module.exports = [
  js.configs.recommended,
  {
    languageOptions: { sourceType: 'commonjs', globals: globals.node },
    rules: {
      'eqeqeq': 'error',
      'max-len': ['error', 100],
      'no-var': 'error',
      'prefer-const': 'error',
      'strict': 'error',
    },
  },
  {
    files: ['src/web/assets/*.js'],
    languageOptions: { sourceType: 'module', globals: globals.browser },
  },
];
