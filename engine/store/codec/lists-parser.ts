/** The text of some items of a list, up to the comma or bracket after the last, and those items once they are parsed. */
interface Block {
  text: Buffer;
  parsed: { items?: unknown[] };
}

const ITEMS_PER_BLOCK = 256;
const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_TABLE, CLOSE_TABLE] = Buffer.from('"\\,[]{}');

/** A list of which only the blocks that are asked for are parsed. */
export class LazyList<Item> {
  readonly #blocks: Block[];

  constructor(blocks: Block[]) {
    this.#blocks = blocks;
  }

  at(index: number): Item | undefined {
    const block = this.#blocks[Math.floor(index / ITEMS_PER_BLOCK)];
    return block && (itemsOf(block)[index % ITEMS_PER_BLOCK] as Item | undefined);
  }

  all(): Item[] {
    return ([] as unknown[]).concat(...this.#blocks.map(itemsOf)) as Item[];
  }
}

function itemsOf({ text, parsed }: Block): unknown[] {
  parsed.items ??= JSON.parse(`[${text.toString('utf8', 0, text.length - 1)}]`) as unknown[];
  return parsed.items;
}

/**
 * `JSON.parse` for objects of long lists, as `JSON.stringify` wrote them, each of which is much like the one before.
 * Blocks of items whose text is the same are not parsed again, and their items stay the same objects.
 */
export class ListsParser<Lists extends Record<keyof Lists, unknown[]>> {
  readonly #blocks = new Map<string, Block[]>();

  parse(json: Buffer): Lists {
    const lists = Object.entries<LazyList<unknown>>(this.split(json));
    return Object.fromEntries(lists.map(([name, list]) => [name, list.all()])) as Lists;
  }

  split(json: Buffer): { [Name in keyof Lists]: LazyList<Lists[Name][number]> } {
    const lists = new Map<string, LazyList<unknown>>();
    for (let at = 1; at < json.length; at++) {
      const start = json.indexOf(':[', at);
      const name: string = JSON.parse(json.toString('utf8', at, start));
      const [known, blocks]: [Block[] | undefined, Block[]] = [this.#blocks.get(name), []];
      at = start + 2;
      do {
        blocks.push(blockAt(json, at, known?.[blocks.length]));
        at += blocks.at(-1)!.text.length;
      } while (json[at - 1] !== CLOSE_LIST);
      this.#blocks.set(name, blocks);
      lists.set(name, new LazyList(blocks));
    }
    return Object.fromEntries(lists) as ReturnType<this['split']>;
  }
}

function blockAt(json: Buffer, start: number, known: Block | undefined): Block {
  const text = json.subarray(start, start + (known?.text.length ?? 0));
  if (known?.text.equals(text)) return { text, parsed: known.parsed };
  return { text: json.subarray(start, endOfBlock(json, start) + 1), parsed: {} };
}

function endOfBlock(json: Buffer, start: number): number {
  for (let at = start, depth = 0, left = ITEMS_PER_BLOCK; at < json.length; at++) {
    const byte = json[at];
    if (byte === QUOTE) {
      for (at++; at < json.length && json[at] !== QUOTE; at++) if (json[at] === BACKSLASH) at++;
    } else if (byte === COMMA) {
      if (depth === 0 && --left === 0) return at;
    } else if (byte === OPEN_LIST || byte === OPEN_TABLE) depth++;
    else if ((byte === CLOSE_LIST || byte === CLOSE_TABLE) && --depth < 0) return at;
  }
  throw new SyntaxError('A list has no end');
}
