import { constants, zstdCompressSync, zstdDecompressSync } from 'node:zlib';

export function compress(bytes: Uint8Array | string, level = 9): Buffer {
  return zstdCompressSync(bytes, {
    params: { [constants.ZSTD_c_compressionLevel]: level, [constants.ZSTD_c_checksumFlag]: 1 },
  });
}

/** Fails on a damaged blob, thanks to the checksum. */
export function decompress(blob: Uint8Array): Buffer {
  return zstdDecompressSync(blob, { chunkSize: Math.min(MOST_AT_ONCE, statedSize(blob)) + 64 });
}

/** Frees decoded data at once. Left to the collector, a hundred megabytes pile up, and are never given back. */
export function release({ buffer }: ArrayBufferView): void {
  // Small ones share theirs.
  if (buffer.byteLength > Buffer.poolSize) (buffer as ArrayBuffer).transfer(0);
}

/** A blob may lie about its size. */
const MOST_AT_ONCE = 16 * 2 ** 20;

/** What a frame's header says that it unpacks to (RFC 8878, 3.1.1.1). In one piece, that takes half the time. */
function statedSize(blob: Uint8Array): number {
  const [width, hasWindow] = [2 ** (blob[4]! >> 6), !(blob[4]! & 0x20)];
  const field = blob.subarray(hasWindow ? 6 : 5).subarray(0, width);
  return hasWindow && width === 1 ? 2 ** 14 : field.reduceRight((size, byte) => size * 256 + byte, 0) + 256;
}

/** Integers are zigzag varints, exact up to 2^52 either way. */
export class ByteWriter {
  #bytes = Buffer.allocUnsafe(4096);
  #length = 0;

  integer(value: number): void {
    this.#reserve(8);
    let rest = value < 0 ? -2 * value - 1 : 2 * value;
    while (rest >= 128) {
      this.#bytes[this.#length++] = (rest % 128) + 128;
      rest = Math.floor(rest / 128);
    }
    this.#bytes[this.#length++] = rest;
  }

  float(value: number): void {
    this.#reserve(8);
    this.#length = this.#bytes.writeDoubleLE(value, this.#length);
  }

  blob(bytes: Uint8Array): void {
    this.integer(bytes.length);
    this.#reserve(bytes.length);
    this.#bytes.set(bytes, this.#length);
    this.#length += bytes.length;
  }

  finish(): Buffer {
    return this.#bytes.subarray(0, this.#length);
  }

  #reserve(more: number): void {
    if (this.#length + more > this.#bytes.length)
      this.#bytes = Buffer.concat([this.finish()], 2 * (this.#length + more));
  }
}

export class ByteReader {
  readonly #bytes: Buffer;
  position = 0;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
  }

  integer(): number {
    let byte = this.#bytes[this.position++]!;
    if (byte < 128) return (byte >>> 1) ^ -(byte & 1);
    let value = 0;
    let scale = 1;
    for (; byte >= 128; scale *= 128) {
      value += (byte - 128) * scale;
      byte = this.#bytes[this.position++]!;
    }
    if (byte === undefined) throw new RangeError('A chunk ends early');
    value += byte * scale;
    return value % 2 === 1 ? -(value + 1) / 2 : value / 2;
  }

  /** Fills `into` from `start` up to `end`. Nearly all take a byte or two, and those are read here without a call. */
  integers(into: Float64Array, start: number, end: number): void {
    const bytes = this.#bytes;
    let position = this.position;
    for (let index = start; index < end; index++) {
      let zigzag = bytes[position]!;
      if (zigzag < 128) position++;
      else if (bytes[position + 1]! < 128) {
        zigzag += (bytes[position + 1]! - 1) << 7;
        position += 2;
      } else {
        this.position = position;
        into[index] = this.integer();
        position = this.position;
        continue;
      }
      into[index] = (zigzag >>> 1) ^ -(zigzag & 1);
    }
    this.position = position;
  }

  skipIntegers(count: number): void {
    const bytes = this.#bytes;
    let { position } = this;
    // Past the end it stops too, and the next read fails.
    for (let left = count; left > 0; position++) left -= 1 - (bytes[position]! >> 7);
    this.position = position;
  }

  skipBlob(): void {
    const length = this.integer();
    this.position += length;
  }

  float(): number {
    this.position += 8;
    return this.#bytes.readDoubleLE(this.position - 8);
  }

  blob(): Buffer {
    const length = this.integer();
    this.position += length;
    return this.#bytes.subarray(this.position - length, this.position);
  }
}
