import { checkFilter } from '../../../shared/filter/check.ts';
import { compileFilter, type Filter } from '../../../shared/filter/filter.ts';
import { declaredNames, type KnownNames, type Target } from '../../../shared/filter/names.ts';
import { isOnlyWords } from '../../../shared/filter/syntax.ts';
import type { CatalogEntry } from '../../../shared/model/scene.ts';
import { ROOT } from '../../../shared/model/snapshot.ts';
import type { Millis } from '../../../shared/text/time.ts';
import { attributesSince } from '../../index/readers/events.ts';
import type { Trace } from '../../index/trace.ts';
import { subtreeOf, untilChanged } from '../../index/trace-cache.ts';
import { layoutsSince, nearestSnapshotTime, readMetricNames, readScopes } from '../../store/contents.ts';
import { recordPaths } from '../../store/record-samples.ts';
import { namesOver } from './entries.ts';

/** For each attribute and each kind. Enough for completion, where process ids would only be noise. */
const VALUES_KEPT = 200;

/** Gathers names as a trace grows, from its catalog, its layouts, the first capture of each scope, and the events since. */
class NameCollector {
  readonly attributes = new Map<string, Set<string>>();
  readonly metrics = new Set<string>();
  /** By kind. */
  readonly labels = new Map<string, Set<string>>();
  /** Each is another object once anything under it has changed. */
  readonly #tops = new WeakSet<CatalogEntry>();
  readonly #scopes = new Set<string>();
  readonly #layouts = new Set<number>();
  start = Number.POSITIVE_INFINITY;
  #end = Number.MIN_SAFE_INTEGER;

  /** It yields after each piece of work, and may be begun anew from any of them. */
  *catchUp(trace: Trace): Generator<void> {
    const since = this.#end;
    const { db, reader } = trace;
    this.#addLabels(trace.entry(ROOT));
    for (const top of trace.children(ROOT).filter((each) => !this.#tops.has(each))) {
      for (const entity of subtreeOf(trace, top.entity)) this.#addLabels(trace.entry(entity));
      this.#tops.add(top);
      yield;
    }
    for (const { scope, segment, position, time } of readScopes(db, since)) {
      for (const attributes of this.#scopes.has(scope) ? [] : reader.attributes(segment, position))
        for (const [name, value] of Object.entries(attributes ?? {})) this.add(name, value);
      this.#scopes.add(scope);
      this.start = Math.min(this.start, time);
    }
    for (const layout of layoutsSince(db, since).filter((each) => !this.#layouts.has(each))) {
      this.#layouts.add(layout);
      for (const { name, isAttribute } of readMetricNames(db, layout)) {
        if (isAttribute) this.add(name, null);
        else this.metrics.add(name);
      }
      yield;
    }
    for (const { pairs, reached } of attributesSince(trace, since)) {
      for (const [name, value] of pairs) this.add(name, value);
      this.#end = reached;
      yield;
    }
    this.#end = nearestSnapshotTime(db, Number.MAX_SAFE_INTEGER, -1) ?? since;
  }

  add(attribute: string, value: string | null): void {
    addTo(this.attributes, attribute, value);
  }

  #addLabels(entry: CatalogEntry | undefined): void {
    // The labels of ports and links describe them, and name nothing.
    const isNamed = !['input', 'output', 'link', 'channel'].includes(entry?.role ?? '');
    for (const { kind, label } of entry ? namesOver(entry) : []) addTo(this.labels, kind, isNamed ? label : null);
  }
}

function addTo(sets: Map<string, Set<string>>, name: string, value: string | null): void {
  const values = sets.get(name) ?? new Set();
  sets.set(name, values);
  if (value && values.size < VALUES_KEPT) values.add(value);
}

const listed = (sets: Map<string, Set<string>>) =>
  Object.fromEntries([...sets].map(([name, values]) => [name, [...values]]));

const collectingOf = untilChanged((trace, outdated?: { collector: NameCollector; rest: Generator<void> }) => {
  const collector =
    outdated && outdated.collector.start <= trace.extent().start ? outdated.collector : new NameCollector();
  return { collector, rest: collector.catchUp(trace) };
});

/** Reads what `knownNames` needs for about `budget`, and says whether that is all of it. A week takes seconds. */
export function readForNames(trace: Trace, budget: Millis): boolean {
  const [{ rest }, deadline] = [collectingOf(trace), performance.now() + budget];
  while (!rest.next().done) if (performance.now() >= deadline) return false;
  return true;
}

/** What the trace holds, followed by what else its system can report, which a recording may yet show. */
export const knownNames = untilChanged((trace): KnownNames => {
  const declared = declaredNames(trace.vocabulary);
  readForNames(trace, Number.POSITIVE_INFINITY);
  const { collector } = collectingOf(trace);
  for (const [name, values] of Object.entries(declared.attributes)) {
    for (const value of [null, ...values]) collector.add(name, value);
  }
  return {
    vocabulary: trace.vocabulary,
    kinds: { ...declared.kinds, ...listed(collector.labels) },
    attributes: listed(collector.attributes),
    enumerated: declared.enumerated,
    metrics: [...new Set([...collector.metrics, ...declared.metrics])],
    recordPaths: recordPaths(trace.db),
  };
});

/** Compiles a filter and checks its names. Throws FilterError. */
export function filterFor(trace: Trace, text: string, target: Target): Filter {
  const filter = compileFilter(text, trace.extent());
  if (!isOnlyWords(filter.expression)) checkFilter(filter, knownNames(trace), target);
  return filter;
}
