import { SaxesParser } from 'saxes';
import type { Snapshot } from '../../../shared/model/snapshot.ts';
import { messageOf } from '../../../shared/text/errors.ts';
import type { Found } from '../source.ts';
import { CaptureBuilder, MalformedCapture, OversizedCapture } from './capture-builder.ts';
import type { Document } from './documents.ts';
import { learnSkeleton, matchSkeleton, Runs, type Skeleton } from './skeleton.ts';

/** A PE goes back and forth between a few forms: stale or not, state only or metrics only. */
const SKELETONS_PER_PE = 3;
const MAX_RUN_BYTES = 64 * 2 ** 20;
const MAX_PE_BYTES = 16 * 2 ** 20;
const PE_START = /^<((?:[\w.-]+:)?pe)\s(?:[^<>]*?\s)?id="([^"]*)"/;
const PE_START_BYTES = 96;
const PIECE_BYTES = 2 ** 16;
const GREATER_THAN = 0x3e;

/** The real parser, and the only judge of what is well-formed. */
class Reading {
  // Prefixes are dropped rather than resolved, so that one that was never declared does no harm.
  readonly parser = new SaxesParser({ xmlns: false });
  readonly capture: CaptureBuilder;
  #written = 0;
  #lastTagEnd = -1;

  constructor(previous?: Snapshot) {
    const capture = new CaptureBuilder(previous);
    this.capture = capture;
    this.parser.on('opentag', ({ name, attributes }) => {
      capture.open(name.slice(name.indexOf(':') + 1), attributes);
      this.#lastTagEnd = this.parser.position;
    });
    this.parser.on('text', (text) => capture.text(text));
    this.parser.on('cdata', (text) => capture.text(text));
    this.parser.on('closetag', () => {
      capture.close();
      this.#lastTagEnd = this.parser.position;
    });
  }

  write(text: string): void {
    this.#written += text.length;
    this.parser.write(text);
  }

  /** The open job, if all that was written ends with a tag directly inside it. An element can be left out there. */
  get jobAtRest(): number | undefined {
    return this.#lastTagEnd === this.#written ? this.capture.openJob : undefined;
  }

  finish(): Snapshot {
    this.parser.close();
    return this.capture.finish();
  }
}

export function parsePlainly({ bytes, encoding, line }: Document, previous?: Snapshot): Found {
  const reading = new Reading(previous);
  try {
    // In pieces, since each name that is kept holds on to the whole text that it was cut from.
    const decoder = new TextDecoder(encoding, { fatal: true });
    for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
      reading.write(decoder.decode(bytes.subarray(at, at + PIECE_BYTES), { stream: at + PIECE_BYTES < bytes.length }));
    }
    return { snapshot: reading.finish(), line };
  } catch (error) {
    if (error instanceof OversizedCapture) return { problem: `the capture is too large: ${error.message}`, line };
    const reason = messageOf(error).replace(/^\d+:\d+: |\.$/g, '');
    return { problem: `malformed capture: ${reason}`, line: line + reading.parser.line - 1 };
  }
}

/**
 * Parses documents one after another. A PE that differs only in its numbers from an earlier capture of it is read
 * straight from the bytes. All else goes to the real parser, and so does the whole document if anything is wrong.
 */
export class CaptureParser {
  /** How many PEs have been read without the real parser. */
  shortcuts = 0;
  readonly #previous = new Map<string, Snapshot>();
  readonly #decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
  #runs = new Runs();
  #skeletons = new Map<string, Skeleton[]>();

  parse(document: Document): Found {
    const snapshot = this.parseQuickly(document);
    if (snapshot) return { snapshot, line: document.line };
    const sort = sortOf(document);
    const found = parsePlainly(document, this.#previous.get(sort));
    if ('snapshot' in found) this.#previous.set(sort, found.snapshot);
    return found;
  }

  /** Undefined unless it is a sound capture of jobs in UTF-8. */
  parseQuickly(document: Document): Snapshot | undefined {
    if (sortOf(document) !== 'job' || !/^utf-?8$/i.test(document.encoding)) return undefined;
    const snapshot = this.#tryShortcuts(document.bytes, this.#previous.get('job'));
    if (snapshot) this.#previous.set('job', snapshot);
    return snapshot;
  }

  #tryShortcuts(bytes: Buffer, previous: Snapshot | undefined): Snapshot | undefined {
    if (this.#runs.size > MAX_RUN_BYTES) [this.#runs, this.#skeletons] = [new Runs(), new Map()];
    const reading = new Reading(previous);
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    const seen = new Map<string, Skeleton[]>();
    try {
      for (let at = 0; at < bytes.length; ) {
        const job = reading.jobAtRest;
        const end = job === undefined ? -1 : this.#readPe(reading, job, bytes, view, skipSpace(bytes, at), seen);
        const next = end >= 0 ? end : bytes.indexOf(GREATER_THAN, at) + 1 || bytes.length;
        if (end < 0) reading.write(this.#decoder.decode(bytes.subarray(at, next)));
        at = next;
      }
      const snapshot = reading.finish();
      this.#skeletons = seen;
      return snapshot;
    } catch {
      return undefined;
    }
  }

  /** Returns where it has read up to, or -1 if no PE starts here. */
  #readPe(
    reading: Reading,
    job: number,
    bytes: Buffer,
    view: DataView,
    start: number,
    seen: Map<string, Skeleton[]>,
  ): number {
    const [, tag, id] = PE_START.exec(bytes.toString('latin1', start, start + PE_START_BYTES)) ?? [];
    if (tag === undefined) return -1;
    const { capture } = reading;
    const { builder } = capture;
    const key = `${builder.idOf(job)} ${id}`;
    const known = this.#skeletons.get(key) ?? [];
    seen.set(key, known);
    for (const skeleton of known) {
      const end = builder.canAdd(skeleton.fragment)
        ? matchSkeleton(skeleton, this.#runs, bytes, view, start, builder)
        : -1;
      if (end < 0) continue;
      capture.addFragment(skeleton.fragment, job);
      if (skeleton !== known[0]) known.unshift(...known.splice(known.indexOf(skeleton), 1));
      this.shortcuts++;
      return end;
    }

    const closing = bytes.indexOf(`</${tag}>`, start);
    if (closing < 0) throw new MalformedCapture('no PE ends in the usual way');
    const end = closing + tag.length + 3;
    if (end - start > MAX_PE_BYTES) throw new MalformedCapture('a PE is too long to learn');
    const mark = builder.mark();
    reading.write(this.#decoder.decode(bytes.subarray(start, end)));
    const fragment = builder.fragmentSince(mark);
    const isOneElement =
      reading.jobAtRest === job && fragment.entities.every(({ parent }, i) => i === 0 || parent >= mark.entities);
    const isOwnName =
      !fragment.entities[0]?.entity.includes('%~') && fragment.series.every(({ owner }) => owner >= mark.entities);
    const skeleton =
      isOneElement && isOwnName && learnSkeleton(bytes.toString('latin1', start, end), fragment, this.#runs);
    if (skeleton) known.splice(0, known.length, skeleton, ...known.slice(0, SKELETONS_PER_PE - 1));
    return end;
  }
}

const sortOf = ({ bytes }: Document) => /<(?:[\w.-]+:)?(host|job)\s/.exec(bytes.toString('latin1', 0, 4096))?.[1] ?? '';

function skipSpace(bytes: Buffer, from: number): number {
  let at = from;
  while (bytes[at] === 0x20 || bytes[at] === 0x0a || bytes[at] === 0x0d || bytes[at] === 0x09) at++;
  return at;
}
