import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { shellQuote } from '../../shared/text/strings.ts';

const SSHD = '/usr/sbin/sshd';
const SSH = spawnSync('sh', ['-c', 'command -v ssh'], { encoding: 'utf8' }).stdout?.trim();

export const hasSshd = existsSync(SSHD) && Boolean(SSH);
export const NO_SSHD = 'skipped: OpenSSH (sshd and ssh) is not installed';

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/**
 * A real sshd on 127.0.0.1 for the length of the test, with keys, config and a home folder of its own. With `bin` first
 * on the PATH, ssh knows these hosts: `cluster`; `inner`, through `cluster` as a jump host; `stranger`, whose key it has
 * not seen; and `locked`, which refuses its key. Any other name leads to the same server.
 */
export async function startSshd() {
  const folder = mkdtempSync(join(tmpdir(), 'headwater-sshd-'));
  const path = (name) => join(folder, name);
  const [bin, home] = [path('bin'), path('home')];
  for (const inner of [bin, home]) mkdirSync(inner);
  // Run as root, sshd wants the empty folder that its service would have made.
  if (process.getuid() === 0) mkdirSync('/run/sshd', { recursive: true, mode: 0o755 });
  for (const key of ['host', 'user', 'other'])
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', path(key)]);
  const port = await freePort();

  const files = {
    banner: 'Authorized users only. Never share your password.',
    known_hosts: `known ${readFileSync(path('host.pub'), 'utf8')}`,
    sshd_config: `
      ListenAddress 127.0.0.1:${port}
      HostKey ${path('host')}
      AuthorizedKeysFile ${path('user.pub')}
      Banner ${path('banner')}
      PidFile none
      StrictModes no
      UsePAM no
      PasswordAuthentication no
      KbdInteractiveAuthentication no
      PermitUserRC no
      PermitOpen 127.0.0.1:${port}
      SetEnv HOME=${home}`,
    ssh_config: `
      Host inner
        ProxyJump cluster
      Host stranger
        HostKeyAlias unknown
      Host locked
        IdentityFile ${path('other')}
      Host * !locked
        IdentityFile ${path('user')}
      Host *
        HostName 127.0.0.1
        Port ${port}
        User ${userInfo().username}
        HostKeyAlias known
        IdentitiesOnly yes
        IdentityAgent none
        UserKnownHostsFile ${path('known_hosts')}
        GlobalKnownHostsFile /dev/null`,
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(path(name), `${text}\n`);
  const wrapper = `#!/bin/sh\nexec ${shellQuote(SSH)} -F ${shellQuote(path('ssh_config'))} "$@"\n`;
  writeFileSync(join(bin, 'ssh'), wrapper, { mode: 0o755 });

  const server = spawn(SSHD, ['-D', '-e', '-f', path('sshd_config')], { stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(server, 'exit');
  const stop = () => server.kill() && exited;
  onTestFinished(async () => {
    await stop();
    rmSync(folder, { recursive: true, force: true });
  });
  let log = '';
  server.stderr.on('data', (text) => {
    log += text;
  });
  await vi.waitUntil(() => log.includes('Server listening') || server.exitCode !== null, { timeout: 60_000 });
  if (server.exitCode !== null) throw new Error(`sshd did not start: ${log}`);
  return { bin, home, stop, config: path('ssh_config') };
}
