// A system that has both flow and replicas, which none of the real ones has.
import { counter, PLAIN_FIELDS } from '../../engine/sources/meanings.ts';
import { snapshotOf } from '../../engine/sources/tree.ts';

const states = { running: 'up', lagging: 'degraded', dead: 'failed' };
/** Pipelines of workers, and stores that keep shards. A worker may keep shards too. */
export const vocabulary = {
  system: 'toy',
  title: 'Toy',
  items: 'things',
  kinds: {
    site: { role: 'root', noun: 'site', prefix: 'site' },
    line: { role: 'group', noun: 'line', prefix: 'line', states },
    worker: { role: 'node', noun: 'worker', prefix: 'worker', states },
    belt: { role: 'link', noun: 'belt', prefix: 'to', states },
    store: { role: 'node', noun: 'store', prefix: 'store', carries: 'replicas', states },
    mirror: { role: 'link', noun: 'mirror', prefix: 'mirror', carries: 'replicas', states },
    table: { role: 'collection', noun: 'table', prefix: 'table' },
    shard: { role: 'part', noun: 'shard', prefix: 'shard', states },
  },
  fields: PLAIN_FIELDS,
  summaries: [],
  reasons: { segfault: 'crash' },
  noReason: 'none',
  metrics: { taken: counter('Taken', 'things', 'tuplesIn'), sent: counter('Sent', 'things', 'tuplesOut') },
  customDetail: 'custom',
};

const SCOPE = { kinds: ['line', 'store', 'table'], state: true, metrics: true };
export const START = Date.UTC(2026, 2, 12);
const link = (kind, target) => ({ kind, key: target, attributes: { target, state: 'running' } });

/** Worker b dies at tick `dies`, and `missing` is out of sync from tick `lags`. Stores get no input from tick 3 on. */
export function toySnapshots({ dies = Infinity, lags = Infinity, missing = 's2' }) {
  return Array.from({ length: 30 }, (_, tick) => {
    const count = 1000 * Math.min(tick + 1, dies);
    const worker = (key, metrics, children, attributes = {}) => ({
      ...{ kind: 'worker', key, metrics, children },
      attributes: { state: 'running', ...attributes },
    });
    const workers = [
      worker('a', { sent: count }, [link('belt', 'b')]),
      worker(
        'b',
        { taken: count, sent: count },
        [link('belt', 'c'), link('mirror', 'c')],
        tick >= dies && { state: 'dead', reason: 'segfault' },
      ),
      worker('c', { taken: count }, []),
    ];
    const stores = [
      ['s1', 's2'],
      ['s2', 's1'],
    ].map(([key, other]) => ({
      ...{ kind: 'store', key, attributes: { state: 'running' }, children: [link('mirror', other)] },
      metrics: { taken: 1000 * Math.min(tick, 3) },
    }));
    const attributes = { leader: 's1', holders: `s1,${missing}`, state: 'running' };
    const shard = {
      kind: 'shard',
      key: '0',
      attributes: tick < lags ? attributes : { ...attributes, state: 'lagging', missing },
    };
    const children = [
      { kind: 'line', key: '1', attributes: { state: 'running' }, children: workers },
      ...stores,
      { kind: 'table', key: 'orders', children: [shard] },
    ];
    return snapshotOf(vocabulary, { kind: 'site', key: 'toy', children }, START + tick * 10_000, SCOPE);
  });
}
