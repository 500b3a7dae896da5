import type { Fragment, SnapshotBuilder } from '../../../shared/model/builder.ts';
import { SECOND } from '../../../shared/text/time.ts';
import { vocabulary } from './vocabulary.ts';

/** What fills a gap between two runs of bytes. */
const [CLOCK, STAMP, VALUE, END] = [0, 1, 2, 3];
const SLOTS: Record<string, [attribute: string, slot: number] | undefined> = {
  pe: [vocabulary.fields.collected, CLOCK],
  metric: ['lastChangeObserved', STAMP],
  metricValue: ['value', VALUE],
};
const [MINUS, ZERO] = [0x2d, 0x30];
const MAX_TIME_DIGITS = 11;
const SAFE_DIGITS = 15;
const MAX_DIGITS = 20;

const TAG = /<(?:[^\s<>/:]*:)?(pe|metric|metricValue)(?![^\s<>/])/g;
const ATTRIBUTE = /[ \t\r\n]+([^ \t\r\n=]+)[ \t\r\n]*=[ \t\r\n]*(?:"([^"]*)"|'([^']*)')/y;

/** The runs of bytes between numbers. Most are the same in every PE, so together they stay in the processor's cache. */
export class Runs {
  bytes = Buffer.alloc(2 ** 16);
  view = new DataView(this.bytes.buffer);
  size = 0;
  readonly #offsets = new Map<string, number>();

  offsetOf(run: string): number {
    let offset = this.#offsets.get(run);
    if (offset !== undefined) return offset;
    offset = this.size;
    this.size += run.length;
    if (this.size > this.bytes.length) {
      const larger = Buffer.alloc(2 * this.size);
      this.bytes.copy(larger);
      [this.bytes, this.view] = [larger, new DataView(larger.buffer)];
    }
    this.bytes.write(run, offset, 'latin1');
    // A copy, since a slice would keep the whole PE's text alive.
    this.#offsets.set(this.bytes.toString('latin1', offset, this.size), offset);
    return offset;
  }
}

/**
 * One `<pe>` element with gaps where its numbers were. Bytes that equal it but for the digits in the gaps parse to the
 * same fragment, so only those digits need reading.
 */
export interface Skeleton {
  fragment: Fragment;
  /** Triples: the offset and length of a run, and the slot that follows it. */
  steps: Int32Array;
}

/**
 * From an element that the real parser has just made into `fragment`, as Latin-1. Undefined unless it is so plain that
 * every `<` opens a tag and its gaps are its samples, one for one.
 */
export function learnSkeleton(text: string, fragment: Fragment, runs: Runs): Skeleton | undefined {
  if (text.includes('<!') || text.includes('<?')) return undefined;
  const gaps: { start: number; end: number; slot: number }[] = [];
  for (const tag of text.matchAll(TAG)) {
    const [wanted, slot] = SLOTS[tag[1]!]!;
    const gap = findAttribute(text, tag.index + tag[0].length, wanted);
    if (slot === CLOCK && tag.index === 0 && !gap) continue;
    const follows = gaps.at(-1)?.slot === STAMP;
    const inPlace = slot === CLOCK ? tag.index === 0 : follows === (slot === VALUE);
    if (!gap || !inPlace || !(slot === VALUE ? /^-?\d{1,20}$/ : /^\d{1,11}$/).test(text.slice(gap.start, gap.end)))
      return undefined;
    gaps.push({ ...gap, slot });
  }
  if (gaps.filter(({ slot }) => slot !== STAMP).length !== fragment.series.length) return undefined;

  gaps.push({ start: text.length, end: text.length, slot: END });
  const steps = new Int32Array(3 * gaps.length);
  gaps.forEach(({ start, slot }, index) => {
    const run = text.slice(gaps[index - 1]?.end ?? 0, start);
    steps[3 * index] = runs.offsetOf(run);
    steps[3 * index + 1] = run.length;
    steps[3 * index + 2] = slot;
  });
  return { fragment, steps };
}

function findAttribute(text: string, from: number, name: string): { start: number; end: number } | undefined {
  ATTRIBUTE.lastIndex = from;
  for (let found = ATTRIBUTE.exec(text); found && !found[1]!.includes('>'); found = ATTRIBUTE.exec(text)) {
    const end = ATTRIBUTE.lastIndex - 1;
    if (found[1] === name) return { start: end - (found[2] ?? found[3]!).length, end };
  }
  return undefined;
}

/** If the bytes at `start` fit, writes their samples beyond the builder's mark and returns where they end; else -1. */
export function matchSkeleton(
  { steps, fragment }: Skeleton,
  runs: Runs,
  bytes: Buffer,
  view: DataView,
  start: number,
  builder: SnapshotBuilder,
): number {
  builder.reserve(fragment.series.length);
  const size = bytes.length;
  const { values, changedAt } = builder;
  const [known, knownView] = [runs.bytes, runs.view];
  let wide: [number, bigint][] | undefined;
  let sample = builder.mark().series;
  let at = start;
  for (let step = 0; ; step += 3) {
    const from = steps[step]!;
    const length = steps[step + 1]!;
    const slot = steps[step + 2]!;
    if (at + length > size) return -1;
    // Eight bytes at a time, as doubles. Well-formed XML has no NUL, so zero and minus zero cannot pass for each
    // other, and a NaN merely fails to match.
    if (length >= 8) {
      const last = length - 8;
      for (let i = 0; i < last; i += 8)
        if (view.getFloat64(at + i, true) !== knownView.getFloat64(from + i, true)) return -1;
      if (view.getFloat64(at + last, true) !== knownView.getFloat64(from + last, true)) return -1;
    } else for (let i = 0; i < length; i++) if (bytes[at + i] !== known[from + i]) return -1;
    at += length;
    if (slot === END) break;

    const negative = slot === VALUE && bytes[at] === MINUS;
    const first = negative ? ++at : at;
    let number = 0;
    for (; at < size; at++) {
      const digit = bytes[at]! - ZERO;
      if (digit < 0 || digit > 9) break;
      number = number * 10 + digit;
    }
    const digits = at - first;
    if (digits === 0 || digits > (slot === VALUE ? MAX_DIGITS : MAX_TIME_DIGITS)) return -1;
    if (slot === STAMP) {
      changedAt[sample] = number * SECOND;
      continue;
    }
    if (slot === CLOCK) changedAt[sample] = Number.NaN;
    if (digits > SAFE_DIGITS) {
      const text = bytes.toString('latin1', first, at);
      number = Number(text);
      if (!Number.isSafeInteger(number)) wide = [...(wide ?? []), [sample, negative ? -BigInt(text) : BigInt(text)]];
    }
    values[sample++] = negative ? 0 - number : number;
  }
  for (const [index, value] of wide ?? []) builder.exact.set(index, value);
  return at;
}
