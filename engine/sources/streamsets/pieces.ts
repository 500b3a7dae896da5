import * as z from 'zod';
import type { Batch } from '../../../shared/model/records.ts';
import type { Millis } from '../../../shared/text/time.ts';
import type { Piece } from '../../store/pieces.ts';
import { checked, parseJson, ShapeError } from '../../transport/json.ts';
import { jsonIn } from '../json-documents.ts';
import { looksPartial } from './batches.ts';
import { parseExactly } from './exact-json.ts';
import { type Standing, standingOf } from './pipeline.ts';
import { type Measures, measuresOf, stagesMeasured } from './registry.ts';
import {
  CONFIGURATION,
  type Configuration,
  ENVELOPE,
  RECORD,
  REGISTRY,
  SNAPSHOT,
  SNAPSHOT_INFO,
  type SnapshotInfo,
  STATE,
  STATES,
  type StageOutput,
} from './replies.ts';
import { secretsIn } from './secrets.ts';
import { exportedStages, type Stage, stagesInBatch } from './stages.ts';

/** What one JSON document says of one pipeline. `id` and `time` are there if it says them itself. */
export type Content = { id?: string; time?: Millis; stages: Stage[] } & (
  | { type: 'export'; title?: string; secrets: string[] }
  | { type: 'state'; state: Standing }
  | { type: 'metrics'; measures: Measures }
  | { type: 'records'; holds: Batch['type']; batches: StageOutput[][] }
  | { type: 'info'; info: SnapshotInfo }
);

/** Of a piece whose body is a `Content`. One that is `known` has none, and stands for a pipeline as a trace shows it. */
export interface Head extends Pick<Content, 'id' | 'stages'> {
  type: Content['type'] | 'known';
  /** Unless it has a time of its own. */
  datedBy?: 'name' | 'modified' | 'now';
  /** Its file holds a credential, which others may repeat. */
  hasSecrets?: boolean;
  title?: string;
  status?: string;
  batchCount?: number;
  holds?: Batch['type'];
  info?: SnapshotInfo;
}

/** A piece, with what the others say of it. */
export interface Part extends Head, Pick<Piece, 'file' | 'time' | 'line'> {
  piece: Piece<Head, Content>;
  /** States of the same millisecond keep the order in which they were written. */
  order: number;
  label?: string;
}

export const contentIn = <Type extends Content['type']>(part: Part | undefined, type: Type) =>
  (part?.type === type ? part.piece.body?.() : undefined) as (Content & { type: Type }) | undefined;

/** Each of these is enough. They hold for any order of keys. */
const SIGNS = [
  ['snapshotBatches'],
  ['pipelineConfig'],
  ['libraryDefinitions'],
  ['instanceName', 'stageName'],
  ['schemaVersion', 'configuration', 'uuid'],
  ['schemaVersion', 'pipelineId'],
  ['timeStamp', 'status', 'pipelineId'],
  ['timeStamp', 'status', 'rev'],
  ['timeStamp', 'inProgress', 'rev'],
  ['header', 'trackingId', 'errorStage'],
  ['RuntimeStatsGauge.gauge'],
];

export function isOfDataCollector(head: string): boolean {
  if (!jsonIn(head)) return false;
  const keys = new Set(head.matchAll(/"([\w.]{1,40})"\s*:/g).map(([, key]) => key));
  const hasMetrics = /"(?:pipeline\.batch|stage\.)[^"]{1,300}\.(?:counter|meter|timer)"\s*:/.test(head);
  return hasMetrics || SIGNS.some((sign) => sign.every((key) => keys.has(key)));
}

export function contentsOf(text: string): Content[] {
  const value = parseJson(text, z.union([z.array(z.unknown()), z.looseObject({})]));
  const has = (key: string, of: unknown = value) => typeof of === 'object' && of !== null && key in of;
  if (has('snapshotBatches')) return [snapshotIn(text)];
  if (has('pipelineConfig')) return [exportOf(checked(value, ENVELOPE).pipelineConfig)];
  // These lie beside a pipeline in a data folder, and tell nothing of its runs.
  if (has(':pipeline:') || has('metricsRuleDefinitions')) return [];
  if (has('stages')) return [exportOf(checked(value, CONFIGURATION))];
  if (['gauges', 'counters', 'meters'].some((key) => has(key))) {
    const measures = measuresOf(checked(value, REGISTRY));
    return [{ type: 'metrics', measures, stages: stagesMeasured(measures), time: measures.clock }];
  }
  const all = Array.isArray(value) ? value : [value];
  if (has('header', all[0])) return errorRecordsIn(text);
  if (has('inProgress', all[0]))
    return checked(all, z.array(SNAPSHOT_INFO)).map((info) => ({
      type: 'info',
      info,
      id: info.name,
      time: info.timeStamp,
      stages: [],
    }));
  const states = has('status', all[0])
    ? all.map((each) => checked(each, STATE))
    : has('status', Object.values(value)[0])
      ? Object.values(checked(value, STATES))
      : undefined;
  if (!states) throw new ShapeError('it is no pipeline export, snapshot, metrics or run history of StreamSets');
  return states.map(standingOf).map((state) => {
    const stages = state.measures ? stagesMeasured(state.measures) : [];
    return { type: 'state', state, id: state.id, time: state.timeStamp, stages };
  });
}

export function exportOf(configuration: Configuration): Content & { type: 'export' } {
  const { pipelineId, title, info } = configuration;
  return {
    type: 'export',
    id: pipelineId || info?.pipelineId || info?.name || undefined,
    title: title || info?.title || undefined,
    time: info?.lastModified || undefined,
    stages: exportedStages(configuration),
    secrets: secretsIn(configuration),
  };
}

export function snapshotIn(text: string): Content & { type: 'records' } {
  const batches = checked(parseExactly(text), SNAPSHOT).snapshotBatches;
  return recordsOf(batches, looksPartial(batches) ? 'failure' : 'whole');
}

/** The reply to a request for a stage's error records. */
export function errorRecordsIn(text: string): (Content & { type: 'records' })[] {
  const records = checked(parseExactly(text), z.array(RECORD));
  return [...Map.groupBy(records, ({ header }) => header.errorStage)].map(([instanceName, errorRecords]) => {
    if (!instanceName) throw new ShapeError('it holds records that no stage sent to error');
    const id = errorRecords[0]!.header.errorPipelineName ?? undefined;
    const time = errorRecords.reduce((latest, { header }) => Math.max(latest, header.errorTimestamp ?? 0), 0);
    return { ...recordsOf([[{ instanceName, errorRecords }]], 'errors'), id, time: time || undefined };
  });
}

function recordsOf(batches: StageOutput[][], holds: Batch['type']): Content & { type: 'records' } {
  return { type: 'records', holds, batches, stages: batches.flatMap(stagesInBatch) };
}
