// Packs the desktop app around a stand-in for Electron. This checks what the package holds, not that Electron starts.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { connect } from '../../shared/api/workers.ts';
import { expectWorkingDebugger, forkAsUtility } from '../support/running-server.ts';

/** What @electron/fuses looks for: a sentinel, the wire's version and its length. A digit for each fuse follows. */
const FUSE_HEADER = 'dL7pKGdnNz796PbbjQWNKmHXBZaB9tsX\x01\x08';
const FUSE_PLACES = { runAsNode: 0, nodeOptions: 2, inspect: 3, onlyLoadAppFromAsar: 5, fileProtocolPrivileges: 7 };

const root = resolve(import.meta.dirname, '../..');
const scratch = mkdtempSync(join(tmpdir(), 'headwater-package-'));
const unpacked = join(scratch, 'linux-unpacked');
const app = join(unpacked, 'resources/app');

beforeAll(() => {
  const standIn = join(scratch, 'stand-in');
  mkdirSync(join(standIn, 'resources'), { recursive: true });
  writeFileSync(join(standIn, 'electron'), `${FUSE_HEADER}10110001`);
  const settings = [`-c.electronDist=${standIn}`, `-c.directories.output=${scratch}`];
  execFileSync('npm', ['run', 'installers', '--', '--linux', 'dir', '--x64', ...settings], { cwd: root });
});
afterAll(() => rmSync(scratch, { recursive: true }));

test('the server runs from the package, and stops when told', async () => {
  const server = forkAsUtility(join(app, 'dist/electron-server.js'), { HEADWATER_HOME: join(scratch, 'home') });
  onTestFinished(() => void server.kill());
  const call = connect({ post: server.postMessage, on: (hear) => server.on('message', hear) });
  await expectWorkingDebugger((await call.urls()).url);
  await call.close.asEvent();
  expect((await once(server, 'exit'))[0]).toBe(0);
});

test('the package holds the shell and every dependency, but no second Node', () => {
  const { main, dependencies } = JSON.parse(readFileSync(join(app, 'package.json'), 'utf8'));
  const modules = Object.keys(dependencies).map((name) => `node_modules/${name}`);
  const wanted = [main, 'dist/electron-preload.cjs', 'dist/icon.png', ...modules];
  expect(wanted.filter((path) => !existsSync(join(app, path)))).toEqual(['node_modules/node']);
});

test('the fuses that would let others run code as the app are off, and it may load without an archive', () => {
  const wire = readFileSync(join(unpacked, 'headwater-desktop'), 'latin1').slice(FUSE_HEADER.length);
  expect(Object.keys(FUSE_PLACES).filter((fuse) => wire[FUSE_PLACES[fuse]] !== '0')).toEqual([]);
});
