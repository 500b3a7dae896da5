import { crc32 } from 'node:zlib';
import type { EntityId, Layout } from '../../../shared/model/snapshot.ts';
import { compress } from './bytes.ts';

/**
 * Finds a series in many layouts without decoding each. For every entity down to the second level (a job, a PE) it has
 * where the series under it begin, and a checksum of what they are. Where the checksum repeats, so do their positions.
 */
export type Placement = [first: number, checksum: number];

export const ANCHOR_DEPTH = 2;

export function encodeDirectory({ entities, series }: Layout): Buffer {
  const depths: number[] = [];
  const anchors: number[] = [];
  entities.forEach(({ parent }, index) => {
    depths[index] = (depths[parent] ?? -1) + 1;
    anchors[index] = depths[index] <= ANCHOR_DEPTH ? index : anchors[parent]!;
  });
  const listings = new Map<number, { first: number; text: string }>();
  series.forEach(({ owner, name }, index) => {
    const anchor = anchors[owner]!;
    const listing = listings.get(anchor) ?? { first: index, text: '' };
    listing.text += `${index - listing.first} ${entities[owner]!.entity.slice(entities[anchor]!.entity.length)} ${name}\n`;
    listings.set(anchor, listing);
  });
  const lines = [...listings].map(
    ([anchor, { first, text }]) => `\n${JSON.stringify(entities[anchor]!.entity)}${first} ${crc32(text)}`,
  );
  return compress(lines.join(''));
}

/** In a directory that has been decompressed. */
export function lookUp(text: Buffer, anchor: EntityId): Placement | undefined {
  const key = Buffer.from(`\n${JSON.stringify(anchor)}`);
  const at = text.indexOf(key);
  if (at < 0) return undefined;
  const [first, checksum] = text.toString('latin1', at + key.length, at + key.length + 32).split(/\s/, 2);
  return [Number(first), Number(checksum)];
}
