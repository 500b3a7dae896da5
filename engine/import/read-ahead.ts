import { closeSync, openSync, read, statSync } from 'node:fs';
import { promisify } from 'node:util';
import { STDIN } from './inputs.ts';

/** Logs and archives gain little from being read whole. An XML file is one capture, which is held whole in any case. */
const maxBytesOf = (path: string) => (/\.xml$/i.test(path) ? 160 : 32) * 2 ** 20;

/**
 * Reads each file while the one before is being parsed, into two buffers in turn: fresh ones would cost more in page
 * faults and collections than the parsing does. `bytes` is valid until the next is asked for, and undefined for
 * anything but a readable regular file of moderate size.
 */
export async function* readAhead(
  paths: readonly string[],
): AsyncGenerator<{ path: string; bytes: Buffer | undefined }> {
  const buffers = [Buffer.alloc(0), Buffer.alloc(0)];
  // All before the read is synchronous, so that it is under way before the parser takes the thread.
  async function load(index: number): Promise<Buffer | undefined> {
    const path = paths[index];
    const stats = path === undefined || path === STDIN ? undefined : statSync(path);
    if (!stats?.isFile() || stats.size === 0 || stats.size > maxBytesOf(path!)) return undefined;
    const { size } = stats;
    if (buffers[index % 2]!.length < size) buffers[index % 2] = Buffer.allocUnsafeSlow(Math.ceil(size * 1.1));
    const file = openSync(path!, 'r');
    const { buffer, bytesRead } = await promisify(read)(file, buffers[index % 2]!, 0, size, 0).finally(() =>
      closeSync(file),
    );
    return bytesRead === size ? buffer.subarray(0, size) : undefined;
  }
  // Whoever then reads the file as a stream meets the error again, and reports it.
  const tryLoad = (index: number) => load(index).catch(() => undefined);
  let next = tryLoad(0);
  for (const [index, path] of paths.entries()) {
    const bytes = await next;
    next = tryLoad(index + 1);
    yield { path, bytes };
  }
}
