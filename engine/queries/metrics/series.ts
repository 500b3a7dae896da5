import { subjectIn } from '../../../shared/analysis/answers/incident-source.ts';
import type { ApiReply, ApiRequest } from '../../../shared/api/api.ts';
import { type CounterSample, rateBetween } from '../../../shared/model/counters.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { isCollected, kindWithRole, own } from '../../../shared/model/vocabulary.ts';
import { type Millis, SECOND } from '../../../shared/text/time.ts';
import type { Trace } from '../../index/trace.ts';
import { ANCHOR_DEPTH } from '../../store/codec/series-directory.ts';
import { lineageOf } from '../entities/history.ts';
import { misreadingsIn } from './misreadings.ts';

/** One metric over time, decoding only the chunks that hold it. */
export function seriesOf(
  trace: Trace,
  { entity, metric, from = 0, to = Number.MAX_SAFE_INTEGER }: ApiRequest<'series'>,
): ApiReply<'series'> {
  const { fields, metrics } = trace.vocabulary;
  const lineage = lineageOf(trace, entity).reverse();
  const holder = lineage.findLast((id) => isCollected(trace.vocabulary, trace.entry(id)?.kind ?? '')) ?? entity;
  const wanted = [
    { entity, name: metric },
    { entity: holder, name: fields.collected },
  ];
  const points = trace.columns.read(lineage[ANCHOR_DEPTH] ?? entity, wanted, from, to);
  const [staleAt, launchAt] = [
    attributeHistory(trace, holder, fields.stale),
    attributeHistory(trace, holder, fields.launch),
  ];

  const { runsRepeatedly } = kindWithRole(trace.vocabulary, 'group');
  let last: CounterSample | undefined;
  let rate: number | null = null;
  const reply = { times: [] as Millis[], values: [] as (number | null)[], rates: [] as (number | null)[] };
  const isCounter = own(metrics, metric)?.type === 'counter';
  const launches = points.map(({ time }) => launchAt(time));
  const readings = points.map(({ values }) => values[0]!);
  const wrong = misreadingsIn(isCounter ? readings : [], launches);
  for (const [index, { time, values }] of points.entries()) {
    const [value, collected] = values as [number, number];
    const isKnown = !Number.isNaN(value) && staleAt(time) !== 'true' && !wrong.has(index);
    // Its next value is of another run.
    if (!isKnown && runsRepeatedly) last = undefined;
    const sample = {
      value,
      collectedAt: collected * SECOND || time,
      capturedAt: time,
      stale: false,
      launch: launches[index],
    };
    if (isKnown && sample.collectedAt !== last?.collectedAt) [rate, last] = [rateBetween(last, sample), sample];
    reply.times.push(time);
    reply.values.push(isKnown ? value : null);
    reply.rates.push(isKnown ? rate : null);
  }
  return { ...reply, rates: isCounter ? reply.rates : null };
}

/** An attribute at ascending times, from its events, which cost far less to read than the snapshots. Undefined if it never changes. */
function attributeHistory(trace: Trace, entity: EntityId, field: string): (time: Millis) => string | undefined {
  const changes = trace.db
    .prepare<object, { time: Millis; before: string | null; after: string | null }>(
      'SELECT time, before, after FROM events WHERE subject = :subject AND entity = :entity AND field = :field ORDER BY time, seq',
    )
    .all({ subject: subjectIn(trace, entity), entity, field });
  let passed = 0;
  return (time) => {
    while (passed < changes.length && changes[passed]!.time <= time) passed++;
    return (passed === 0 ? changes[0]?.before : changes[passed - 1]!.after) ?? undefined;
  };
}
