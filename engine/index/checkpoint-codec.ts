import { ByteReader, ByteWriter, compress, decompress } from '../store/codec/bytes.ts';

/** Long enough to compress well. The whole text would take as much memory as the analysis that it is of. */
const PART_LENGTH = 2 ** 16;

export function packCheckpoint(pieces: Iterable<string>): Buffer {
  const parts = new ByteWriter();
  let text = '';
  for (const piece of pieces) {
    text += piece;
    if (text.length < PART_LENGTH) continue;
    parts.blob(compress(text, 1));
    text = '';
  }
  parts.blob(compress(text, 1));
  return parts.finish();
}

export function unpackCheckpoint(data: Buffer): string {
  const [parts, texts] = [new ByteReader(data), [] as Buffer[]];
  while (parts.position < data.length) texts.push(decompress(parts.blob()));
  return Buffer.concat(texts).toString();
}
