import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { peek } from './bytes.ts';
import type { Found, InputFile, Reader, Source } from './source.ts';
import { SOURCES } from './sources.ts';

const HEAD_BYTES = 64 * 2 ** 10;

export type Attributed = Found & { system: string; file: string };

/** Gives each file to the source that recognises it. */
export class MixedReader {
  readonly #sources: readonly Source[];
  readonly #readers = new Map<Source, Reader>();

  constructor(sources = SOURCES) {
    this.#sources = sources;
  }

  /** Returns whether the file holds anything of a known system, which may be held back until `finish`. */
  async read(file: InputFile, take: (found: Attributed) => void): Promise<boolean> {
    const { head, bytes } = await peek(file.bytes, HEAD_BYTES);
    const text = legacyHookDecode(head);
    const source = this.#sources.find((each) => each.recognises(text))!;
    const reader = this.#readers.get(source) ?? source.createReader();
    this.#readers.set(source, reader);
    let related = reader.finish !== undefined;
    for await (const found of reader.read({ ...file, bytes })) {
      related = true;
      take({ ...found, system: source.vocabulary.system, file: file.name });
    }
    return related;
  }

  *finish(): Generator<Attributed> {
    for (const [{ vocabulary }, reader] of this.#readers)
      for (const found of reader.finish?.() ?? []) yield { ...found, system: vocabulary.system };
  }
}
