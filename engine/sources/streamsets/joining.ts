import { hash } from 'node:crypto';
import { basename, dirname } from 'node:path';
import type { Piece } from './pieces.ts';
import type { Pipeline } from './pipeline.ts';
import type { Stage } from './stages.ts';

/** All that is about one pipeline. */
export interface Bundle {
  id: string;
  pieces: Piece[];
  /** As the trace that is added to shows it. */
  known?: Pipeline;
  remark?: string;
}

export const UNNAMED = 'unnamed-';
/** How a download is named, and where a Data Collector keeps its files. */
const ID_IN_PATH = [/([^/\\]+?)_(?:snapshot\d{13}|Failure_[\da-f-]{36})[^/\\]*$/, /runInfo[/\\]([^/\\]+)[/\\]/];

export const isUnnamed = (id: string) => id.startsWith(UNNAMED);

/**
 * Snapshots and metrics do not name their pipeline. They go to the one that their file is named after, or else to the
 * one that has their lanes, whose names hold the millisecond at which they were drawn.
 */
export function bundlesOf(given: Piece[], known: Pipeline[]): Bundle[] {
  const bundles = new Map<string, Bundle>(known.map((each) => [each.id, { id: each.id, pieces: [], known: each }]));
  const bundleOf = (id: string) => bundles.get(id) ?? bundles.set(id, { id, pieces: [] }).get(id)!;
  // The fullest first, so that the order of the files makes no difference.
  const pieces = withInfo(given).sort((a, b) => b.stages.length - a.stages.length || a.file.localeCompare(b.file));
  const ids = [...new Set([...bundles.keys(), ...pieces.flatMap(({ id }) => id ?? [])])];
  const byId = Map.groupBy(pieces, (piece) => piece.id ?? idInPath(piece.file, ids));

  const unnamed = [...bundles.values()].filter(({ id }) => isUnnamed(id));
  for (const [id, own] of byId) {
    if (id === undefined) continue;
    const [earlier, ...others] = bundles.has(id) ? [] : bestFor(own[0]!, unnamed);
    const bundle = earlier && others.length === 0 ? earlier : bundleOf(id);
    bundle.pieces = bundle.pieces.concat(own);
  }
  for (const piece of byId.get(undefined) ?? []) {
    const best = bestFor(piece, [...bundles.values()]);
    const bundle = best.length === 1 ? best[0]! : (best.find(({ id }) => isUnnamed(id)) ?? bundleOf(unnamedId(piece)));
    bundle.pieces.push(piece);
    if (best.length > 1)
      bundle.remark ??= `${basename(piece.file)} fits several pipelines, and is shown as one of its own. Put the id of its pipeline in its name.`;
  }
  return [...bundles.values()].filter((bundle) => bundle.pieces.length > 0).sort((a, b) => a.id.localeCompare(b.id));
}

/** What is said of a snapshot lies in a file beside it, or in a list that has the id by which it is named. */
function withInfo(pieces: Piece[]): Piece[] {
  const infos = pieces.filter((piece) => piece.type === 'info');
  return pieces.flatMap((piece): Piece[] => {
    if (piece.type !== 'records') return piece.type === 'info' ? [] : [piece];
    const isBeside = (file: string) => file.endsWith('info.json') && dirname(file) === dirname(piece.file);
    const { info } =
      infos.find(({ file }) => isBeside(file) && basename(piece.file).startsWith('snapshot.json')) ??
      infos.find(({ info }) => basename(piece.file).startsWith(`${info.name}_${info.id}.`)) ??
      {};
    const isFailure = info?.failureSnapshot ?? /Failure_[^/\\]*(?:[/\\]snapshot\.json[^/\\]*)?$/.test(piece.file);
    const holds = isFailure && piece.holds === 'whole' ? 'failure' : piece.holds;
    return [{ ...piece, holds, ...(info && { id: info.name, time: info.timeStamp, label: info.label ?? info.id }) }];
  });
}

function idInPath(file: string, ids: string[]): string | undefined {
  // A short id, such as "test", is in many a path by chance.
  const isIn = (id: string) => (/[\da-f]{12}$/.test(id) ? file.includes(id) : basename(file).startsWith(`${id}_`));
  const named = ID_IN_PATH.map((pattern) => pattern.exec(file)?.[1]).find(Boolean);
  return named ?? ids.filter(isIn).sort((a, b) => b.length - a.length)[0];
}

const lanesOf = (stages: Stage[]) => stages.flatMap(({ key, outputs }) => outputs.map((lane) => `${key}:${lane}`));

/** Those that have most of its lanes, and more than half, since a pipeline may have been edited in between. */
function bestFor({ stages }: Piece, bundles: Bundle[]): Bundle[] {
  const hasLanes = lanesOf(stages).length > 0;
  const marksOf = (all: Stage[]) => new Set(hasLanes ? lanesOf(all) : all.map(({ key }) => key));
  const wanted = marksOf(stages);
  const scored = bundles.map((bundle) => {
    const own = [bundle.known?.stages ?? [], ...bundle.pieces.slice(0, 50).map((piece) => piece.stages)].flat();
    return { bundle, shared: wanted.intersection(marksOf(own)).size };
  });
  const most = Math.max(0, ...scored.map(({ shared }) => shared));
  return scored.flatMap(({ bundle, shared }) => (shared === most && most > wanted.size / 2 ? [bundle] : []));
}

function unnamedId({ stages }: Piece): string {
  const marks = [...new Set([...lanesOf(stages), ...stages.map(({ key }) => key)])].sort();
  return UNNAMED + hash('sha256', marks.join()).slice(0, 6);
}
