import { TextDecoder } from 'node:util';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import type { Snapshot } from '../../../shared/model/snapshot.ts';
import { STREAMS_NAMESPACE } from './xml-writer.ts';

/** From `<instance` to `</instance>`. */
export interface Document {
  bytes: Buffer;
  encoding: string;
  line: number;
  /** How many bytes of the file come up to its end. Unknown in UTF-16, which is split after it is decoded. */
  end?: number;
}

type Piece = Document | { problem: string; line: number } | ({ snapshot: Snapshot } & Pick<Document, 'line' | 'end'>);

/** Gives up on anything but one sound capture. */
type QuickReader = (document: Document) => Snapshot | undefined;

/** 10,000 PEs take about 110 MB. */
export const MAX_DOCUMENT_BYTES = 256 * 2 ** 20;
/** The longest root tag, and as much of the text before it as is searched for a declaration. */
const MAX_TAG_BYTES = 64 * 2 ** 10;
const MAX_UNCOUNTED = 8;
const [LESS_THAN, GREATER_THAN, NEWLINE] = [0x3c, 0x3e, 0x0a];

/**
 * Finds the capturestate documents in a file, which may be a log with anything between them. A document ends at its
 * closing tag; one that is still open when the next begins was cut off. Searching for those tags takes as long as
 * `readQuickly` does, and most files are one document, so that is tried first.
 */
export async function* splitDocuments(chunks: AsyncIterable<Buffer>, readQuickly?: QuickReader): AsyncGenerator<Piece> {
  const splitter = new Splitter();
  splitter.readQuickly = readQuickly;
  let decoder: TextDecoder | null | undefined;
  let carried: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    if (decoder === undefined) {
      // A byte order mark outranks the declaration, which PowerShell leaves saying UTF-8.
      const marked = getBOMEncoding(chunk);
      splitter.marked = marked !== null;
      decoder = marked?.startsWith('utf-16') ? new TextDecoder(marked) : null;
      if (decoder) splitter.offset = undefined;
    }
    const bytes = decoder ? Buffer.from(decoder.decode(chunk, { stream: true })) : chunk;
    const window = carried.length > 0 ? Buffer.concat([carried, bytes]) : bytes;
    // A tag that is still open waits for the next chunk, so that none is seen in halves.
    const lastTag = window.lastIndexOf(LESS_THAN);
    const open = lastTag >= 0 && window.length - lastTag < MAX_TAG_BYTES && !window.includes(GREATER_THAN, lastTag);
    carried = window.subarray(open ? lastTag : window.length);
    yield* splitter.read(window.subarray(0, window.length - carried.length));
  }
  yield* splitter.read(carried);
  yield* splitter.end();
}

interface RootTag {
  start: number;
  end: number;
  opens: boolean;
  closes: boolean;
}

function* rootTags(window: Buffer): Generator<RootTag> {
  for (let at = window.indexOf('instance'); at >= 0; at = window.indexOf('instance', at + 1)) {
    const lead = /<(\/?)(?:[\w.-]+:)?$/.exec(window.toString('latin1', Math.max(0, at - 64), at));
    if (!lead) continue;
    const next = window.indexOf(LESS_THAN, at);
    const rest = window.toString('latin1', at, Math.min(next < 0 ? window.length : next, at + MAX_TAG_BYTES));
    if (!/^instance([\s/>]|$)/.test(rest)) continue;
    const tag = /^(?:[^>"']|"[^"]*"|'[^']*')*>/.exec(rest)?.[0];
    const [start, end] = [at - lead[0].length, at + (tag ?? rest).length];
    if (lead[1]) {
      if (tag) yield { start, end, opens: false, closes: true };
    } else if (!tag || tag.includes('requestTime') || tag.includes(STREAMS_NAMESPACE)) {
      // Other XML formats have an <instance> too.
      yield { start, end, opens: true, closes: tag?.endsWith('/>') ?? false };
    }
  }
}

/** A declaration that no markup follows, or only the next declaration. */
const BARE_DECLARATION = /<\?xml(?![^<>]*>[^<]*<(?:!|\?(?!xml\s)|[\w:.-]+[\s/>]))/g;

const UTF16_CLOSING_TAG = [...'instance>'].join('\0');

class Splitter {
  marked = false;
  offset: number | undefined = 0;
  readQuickly: QuickReader | undefined;
  #line = 1;
  /** Passed, but their lines are not counted yet: most files hold one document, and then nobody asks. */
  #uncounted: Buffer[] = [];
  /** The end of the text since the last document. */
  #between = '';
  #open: { parts: Buffer[]; size: number; line: number; encoding: string; refusal?: string } | undefined;

  *read(window: Buffer): Generator<Piece> {
    let position = 0;
    for (const tag of rootTags(window)) {
      if (tag.opens) {
        this.#take(window.subarray(position, tag.start));
        position = tag.start;
        yield* this.#begin();
        if (yield* this.#tryAsOne(window.subarray(position))) return;
      }
      if (tag.closes) {
        this.#take(window.subarray(position, tag.end));
        position = tag.end;
        yield* this.#finish();
      }
    }
    this.#take(window.subarray(position));
  }

  *end(following = ''): Generator<Piece> {
    if (this.#open) {
      const start = this.#open.line;
      const lastMarkup = [...this.#between.matchAll(/^[ \t]*<\/?\w/gm)].at(-1)?.index ?? 0;
      const line = this.#currentLine() - countLines(this.#between.slice(lastMarkup));
      yield { problem: `the capture that begins on line ${start} is cut off`, line: Math.max(start, line) };
    } else if (this.#between.includes(UTF16_CLOSING_TAG)) {
      const problem = 'what ends here is in UTF-16, but the file does not begin with a byte order mark that says so';
      yield { problem, line: this.#currentLine() };
    } else {
      for (const { index } of (this.#between + following).matchAll(BARE_DECLARATION)) {
        const line = this.#currentLine() - countLines(this.#between.slice(index));
        yield { problem: 'the capture is cut off before its first element', line };
      }
    }
  }

  *#begin(): Generator<Piece> {
    yield* this.end('<instance>');
    const prolog = this.#between.slice(Math.max(0, this.#between.lastIndexOf('<?xml')));
    const declared = /^<\?xml[^>]*\sencoding\s*=\s*["']([\w.-]+)/.exec(prolog)?.[1];
    // A declaration that could be read byte by byte is not in UTF-16, whatever it says.
    const encoding = this.marked || !declared || /^(utf-?16|unicode)/i.test(declared) ? 'utf-8' : declared;
    const refusal = /<!DOCTYPE\s+(?!html\b)/i.test(prolog) ? 'a DOCTYPE is refused: captures have none' : undefined;
    this.#open = { parts: [], size: 0, line: this.#currentLine(), encoding, refusal };
    this.#between = '';
  }

  /** Returns whether the document that has just begun was all of `rest`. Only a file's first is tried. */
  *#tryAsOne(rest: Buffer): Generator<Piece, boolean> {
    const [{ line, encoding, refusal }, { readQuickly }] = [this.#open!, this];
    this.readQuickly = undefined;
    const space = /instance>(\s*)$/.exec(rest.toString('latin1', Math.max(0, rest.length - 64)))?.[1];
    if (refusal || space === undefined) return false;
    const bytes = rest.subarray(0, rest.length - space.length);
    const snapshot = readQuickly?.({ bytes, encoding, line });
    if (!snapshot) return false;
    this.#open = undefined;
    this.#take(bytes);
    yield { snapshot, line, end: this.offset };
    this.#between = '';
    this.#take(rest.subarray(bytes.length));
    return true;
  }

  *#finish(): Generator<Piece> {
    const open = this.#open;
    if (open?.refusal) yield { problem: open.refusal, line: open.line };
    else if (open)
      yield {
        bytes: open.parts.length === 1 ? open.parts[0]! : Buffer.concat(open.parts),
        encoding: open.encoding,
        line: open.line,
        end: this.offset,
      };
    else if (/<\/(?:[\w.-]+:)?(?:job|host)>\s*<[^<]*$/.test(this.#between)) {
      yield { problem: 'the capture that ends here has lost its beginning', line: this.#currentLine() };
    }
    this.#open = undefined;
    this.#between = '';
  }

  #take(bytes: Buffer): void {
    const open = this.#open;
    if (bytes.length === 0) return;
    if (this.offset !== undefined) this.offset += bytes.length;
    this.#uncounted.push(bytes);
    const tail = bytes.toString('latin1', Math.max(0, bytes.length - MAX_TAG_BYTES));
    this.#between = (this.#between + tail).slice(-MAX_TAG_BYTES);
    if (open && !open.refusal) {
      open.parts.push(bytes);
      open.size += bytes.length;
      if (open.size <= MAX_DOCUMENT_BYTES) return;
      open.parts = [];
      open.refusal = `the capture is larger than the limit of ${MAX_DOCUMENT_BYTES / 2 ** 20} MB`;
    }
    if (this.#uncounted.length > MAX_UNCOUNTED) this.#currentLine();
  }

  #currentLine(): number {
    for (const bytes of this.#uncounted) {
      for (let at = bytes.indexOf(NEWLINE); at >= 0; at = bytes.indexOf(NEWLINE, at + 1)) this.#line++;
    }
    this.#uncounted = [];
    return this.#line;
  }
}

function countLines(text: string): number {
  return text.split('\n').length - 1;
}
