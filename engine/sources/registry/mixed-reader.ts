import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { redact } from '../../../shared/text/redact.ts';
import { peek } from '../../transport/bytes.ts';
import type { Earlier, Found, InputFile, Reader, Source } from '../source.ts';
import { Redactor } from './redactor.ts';
import { SOURCES } from './sources.ts';

const HEAD_BYTES = 64 * 2 ** 10;

export type Attributed = Found & { system: string; file: string };

/** Gives each file to the source that recognises it, and masks the credentials in what that finds. */
export class MixedReader {
  readonly #sources: readonly Source[];
  readonly #earlier: Earlier;
  readonly #readers = new Map<Source, Reader>();
  readonly #redactor = new Redactor();

  constructor(sources = SOURCES, earlier: Earlier = () => undefined) {
    this.#sources = sources;
    this.#earlier = earlier;
  }

  /** Returns whether the file holds anything of a known system, which may be held back until `finish`. */
  async read(file: InputFile, take: (found: Attributed) => void | Promise<void>): Promise<boolean> {
    const { head, bytes } = await peek(file.bytes, HEAD_BYTES);
    const text = legacyHookDecode(head);
    const source = this.#sources.find((each) => each.recognises(text)) ?? this.#sources[0]!;
    const reader = this.#readers.get(source) ?? source.createReader(this.#earlier);
    this.#readers.set(source, reader);
    let related = reader.finish !== undefined;
    for await (const found of reader.read({ ...file, bytes })) {
      related = true;
      await take({ ...this.#redacted(found), system: source.vocabulary.system, file: file.name });
    }
    return related;
  }

  *finish(): Generator<Attributed> {
    for (const [{ vocabulary }, reader] of this.#readers)
      for (const found of reader.finish?.() ?? []) yield { ...this.#redacted(found), system: vocabulary.system };
  }

  #redacted<Each extends Found>(found: Each): Each {
    return 'problem' in found
      ? { ...found, problem: redact(found.problem) }
      : { ...found, snapshot: this.#redactor.clean(found.snapshot) };
  }
}
