import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { onTestFinished } from 'vitest';
import type { Disturbance } from '../../engine/simulator/index.ts';
import { FOLDER_VARIABLE, Journal, type Misbehaviour, type Setup } from '../../engine/simulator/streamtool/journal.ts';
import { shellQuote } from '../../shared/text/strings.ts';

export const STAND_IN = resolve(import.meta.dirname, '../../bin/simulated-streamtool.js');
export const START = Date.UTC(2026, 2, 12, 14);

/**
 * The stand-in for streamtool, in `folder`. It starts at START and moves on 10 s before each capture of the jobs, also
 * one that fails. `{ step: undefined, start: undefined }` puts it on the wall clock.
 */
export function installStreamtool(folder: string, setup: Setup = {}) {
  const journal = new Journal(folder);
  journal.add({
    setup: { topology: 'src > parse+check > score*2 > sink(queue)', hosts: 2, start: START, step: 10_000, ...setup },
  });
  const path = join(folder, 'streamtool');
  const [state, ...command] = [folder, process.execPath, STAND_IN].map(shellQuote);
  writeFileSync(path, `#!/bin/sh\n${FOLDER_VARIABLE}=${state} exec ${command.join(' ')} "$@"\n`, { mode: 0o755 });
  return {
    /** Put it on a PATH, and `streamtool` is found. */
    folder,
    /** Needs nothing from the environment. */
    path,
    /** Replaces any earlier misbehaviour. */
    misbehave: (how: Misbehaviour['how'], details: Omit<Misbehaviour, 'how'> = {}) =>
      journal.add({ misbehave: { how, ...details } }),
    behave: () => journal.add({ misbehave: null }),
    /** Without `at`, it begins just after the last call. */
    inject: (disturbance: Disturbance) => journal.add({ inject: disturbance }),
    /** In milliseconds; negative for back. */
    stepClock: (by: number) => journal.add({ stepClock: by }),
    /** `{ kind, args, pid }` of each call that has begun. `kind` is `jobs`, `hosts` or the command. */
    calls: () => journal.read().flatMap((entry) => ('call' in entry ? [entry.call] : [])),
  };
}

/** The same, in a folder that lasts as long as the test. */
export function standInStreamtool(setup: Setup = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'headwater-streamtool-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return installStreamtool(folder, setup);
}

/** An orphan that nobody has reaped yet does not count. */
export function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

/** All that one poll of a feed yields. */
export async function pollOnce(feed, signal = new AbortController().signal) {
  const arrivals = await Array.fromAsync(feed.poll(signal));
  return {
    snapshots: arrivals.flatMap(({ snapshot }) => snapshot ?? []),
    failures: arrivals.flatMap(({ failure }) => failure ?? []),
  };
}

/** The attributes of each entity of a kind. */
export const attributesOf = ({ layout, attributes }, kind) =>
  attributes.filter((_, index) => layout.entities[index].kind === kind);
