import { constants, copyFileSync, createWriteStream, mkdirSync, mkdtempSync, rmSync, utimesSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, sep } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Upload } from '../../shared/api/api.ts';
import type { Millis } from '../../shared/text/time.ts';

/** Files that a browser sent, kept until they have been imported. */
export class Uploads {
  #folder: string | undefined;
  #count = 0;
  /** Stored under numbers, so that no name that a page gives is ever part of a path. */
  readonly #names = new Map<string, string>();

  async store(batch: string, name: string, modified: Millis | undefined, body: AsyncIterable<Uint8Array> | null) {
    this.#folder ??= mkdtempSync(join(tmpdir(), 'headwater-uploads-'));
    const path = join(this.#folder, batch, String(++this.#count).padStart(8, '0'));
    mkdirSync(dirname(path), { recursive: true });
    await pipeline(body ?? [], createWriteStream(path));
    // Input with no time of its own takes this one.
    if (modified !== undefined) utimesSync(path, new Date(), new Date(modified));
    this.#names.set(path, name);
    this.#names.set(dirname(path), /^\/?([^/]+)\//.exec(name.replace(/^\.\//, ''))?.[1] ?? 'captures');
    return { path } satisfies Upload;
  }

  holds(path: string): boolean {
    return this.#names.has(path);
  }

  /** Text with each stored path replaced by the name that its file came with. */
  givenName(text: string): string {
    if (!this.#folder || !text.includes(this.#folder)) return text;
    const stored = new RegExp(`${RegExp.escape(this.#folder + sep)}[\\da-f-]{36}(${RegExp.escape(sep)}\\d{8})?`, 'gi');
    return text.replace(stored, (path) => this.#names.get(path) ?? path);
  }

  /** Copies an upload to where it will outlast the server. */
  keep(path: string, destination: string): string {
    mkdirSync(dirname(destination), { recursive: true });
    copyFileSync(path, destination, constants.COPYFILE_EXCL);
    return destination;
  }

  forget(paths: string[]): void {
    for (const path of paths) if (this.holds(path)) rmSync(path, { recursive: true, force: true });
  }

  removeAll(): void {
    if (this.#folder) rmSync(this.#folder, { recursive: true, force: true });
  }
}
