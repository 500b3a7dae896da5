import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import * as z from 'zod';
import { UserError } from '../../shared/text/errors.ts';

const ABOUT = 'What each name in an anonymised export of Headwater stands for. Keep it, and send it to nobody.';
const ALIAS = /^([a-z]+)\d+$/;
const KEY = z.object({ about: z.literal(ABOUT), names: z.record(z.string().regex(ALIAS), z.string()) });

/** Gives each name a word and a number, such as `host3`. Nothing of the name can be worked out from those. */
export class Aliases {
  /** By alias. */
  readonly #names = new Map<string, string>();
  readonly #byWord = new Map<string, Map<string, string>>();
  readonly #counts = new Map<string, number>();
  readonly #taken = new Set<string>();

  /** Goes on from the key in that file, if there is one, so that what was sent earlier keeps its meaning. */
  constructor(keyFile?: string) {
    if (keyFile === undefined || !existsSync(keyFile)) return;
    for (const [alias, name] of Object.entries(readKey(keyFile))) this.#add(ALIAS.exec(alias)![1]!, name, alias);
  }

  /** So that nobody takes `host1` for the host that is really called so. */
  avoid(name: string): void {
    this.#taken.add(name);
  }

  of(noun: string, name: string): string {
    const word = noun.toLowerCase().replace(/[^a-z]/g, '');
    const known = this.#byWord.get(word)?.get(name);
    if (known) return known;
    this.avoid(name);
    let count = this.#counts.get(word) ?? 1;
    while (this.#taken.has(word + count)) count++;
    this.#counts.set(word, count);
    this.#add(word, name, word + count);
    return word + count;
  }

  /** Only its owner can read the file, from the moment that it exists. */
  save(keyFile: string): void {
    const partial = `${keyFile}.${process.pid}.partial`;
    const text = JSON.stringify({ about: ABOUT, names: Object.fromEntries(this.#names) }, null, 2);
    try {
      writeFileSync(partial, `${text}\n`, { flag: 'wx', mode: 0o600, flush: true });
      renameSync(partial, keyFile);
    } finally {
      rmSync(partial, { force: true });
    }
  }

  #add(word: string, name: string, alias: string): void {
    if (!this.#byWord.has(word)) this.#byWord.set(word, new Map());
    this.#byWord.get(word)!.set(name, alias);
    this.#names.set(alias, name);
    this.#taken.add(alias);
  }
}

function readKey(path: string): Record<string, string> {
  try {
    return KEY.parse(JSON.parse(readFileSync(path, 'utf8'))).names;
  } catch (error) {
    if (!(error instanceof SyntaxError || error instanceof z.ZodError)) throw error;
    throw new UserError(`${path} is not the key of an anonymised export, and is not overwritten.`);
  }
}
