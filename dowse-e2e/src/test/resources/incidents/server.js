// A service whose event loop is blocked by a hash that it computes synchronously, beside libuv's pool, which has no work.
const crypto = require('node:crypto');
const fs = require('node:fs');

function hashPassword(password) {
  return crypto.pbkdf2Sync(password, 'salt', 100000, 64, 'sha512');
}

function login() {
  hashPassword('secret');
  setTimeout(login, 10);
}

fs.stat('.', () => {
  console.log('ready');
  login();
});
