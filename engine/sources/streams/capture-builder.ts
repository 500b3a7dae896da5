import { type Fragment, SnapshotBuilder, sameAttributes, seriesInfo } from '../../../shared/model/builder.ts';
import type { Attributes, Snapshot } from '../../../shared/model/snapshot.ts';
import { own } from '../../../shared/model/vocabulary.ts';
import { formatCount } from '../../../shared/text/numbers.ts';
import { type Millis, SECOND } from '../../../shared/text/time.ts';
import { schemaSpelling } from './spelling.ts';
import { vocabulary } from './vocabulary.ts';
import { type ElementSink, SCHEMA_INSTANCE_NAMESPACE, STREAMS_NAMESPACE } from './xml-writer.ts';

/** Well-formed XML that is no usable capture. */
export class MalformedCapture extends Error {}

export class OversizedCapture extends MalformedCapture {}

/** Holds the text of an element that the schema does not know. No XML attribute can have this name. */
export const TEXT_ATTRIBUTE = '#text';
/** Marks a metric's details that belong to its `metricValue` element. */
export const VALUE_DETAIL = '#value.';
export const REASON_SEPARATOR = ', ';

/** The schema nests seven deep. */
const MAX_DEPTH = 32;
/** 10,000 PEs have about 110,000 and 550,000. */
const MAX_ENTITIES = 400_000;
const MAX_METRICS = 1_500_000;

const KEY_ATTRIBUTES: Record<string, string[]> = {
  instance: ['id'],
  host: ['id'],
  service: ['name'],
  job: ['id'],
  pe: ['id'],
  operator: ['name'],
  inputPort: ['index'],
  outputPort: ['index'],
  connection: ['inputPeId', 'inputPortIndex'],
};

const EPOCH_SECONDS = /^\s*\d{1,11}\s*$/;
const INTEGER = /^\s*[+-]?\d+\s*$/;
const DECIMAL = /^\s*[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?\s*$/i;

function metricValueOf(text: string): number | bigint | undefined {
  if (!DECIMAL.test(text)) return undefined;
  const value = Number(text);
  if (Number.isSafeInteger(value)) return value + 0;
  if (!Number.isFinite(value)) return undefined;
  return INTEGER.test(text) ? BigInt(text) : value;
}

type Open =
  | { type: 'entity'; kind: string; index: number; text: string; reasons?: string[]; keyless?: Map<string, number> }
  | { type: 'metric'; owner: number; attributes: Attributes; hasValue: boolean }
  | { type: 'reason'; text: string }
  | { type: 'value' };

/** Turns the elements of one capturestate document into a snapshot. */
export class CaptureBuilder implements ElementSink {
  readonly builder: SnapshotBuilder;
  readonly #open: Open[] = [];
  readonly #kinds = new Set<string>();
  #time: Millis = Number.NaN;
  #hasState = false;
  #hasMetrics = false;
  #builtIn: Attributes | undefined;

  constructor(previous?: Snapshot) {
    this.builder = new SnapshotBuilder(previous);
    this.#builtIn = previous?.layout.series.find(({ details }) => details && isBuiltIn(details))?.details;
  }

  /** The index of the innermost open element, if that is a job of the instance. */
  get openJob(): number | undefined {
    const [, job] = this.#open;
    return this.#open.length === 2 && job?.type === 'entity' && job.kind === 'job' ? job.index : undefined;
  }

  /** In place of the elements that once made it. */
  addFragment(fragment: Fragment, job: number): void {
    this.builder.addFragment(fragment, job);
    this.#checkSize();
    this.#hasMetrics ||= fragment.series.length > 0;
    this.#hasState ||= fragment.attributes.some((attributes) => vocabulary.fields.state in attributes);
  }

  open(name: string, attributes: Attributes): void {
    const parent = this.#open.at(-1);
    if (this.#open.length >= MAX_DEPTH) throw new MalformedCapture(`elements are nested more than ${MAX_DEPTH} deep`);
    if (parent && name === 'instance' && 'requestTime' in attributes)
      throw new MalformedCapture('another capture begins inside it');
    this.#checkSize();
    if (parent?.type === 'metric' && name === 'metricValue' && !parent.hasValue) {
      this.#addMetric(parent.owner, parent.attributes, attributes);
      parent.hasValue = true;
      this.#open.push({ type: 'value' });
    } else if (parent && parent.type !== 'entity') {
      throw new MalformedCapture(`<${name}> does not belong here`);
    } else if (parent && name === 'metric') {
      this.#open.push({ type: 'metric', owner: parent.index, attributes, hasValue: false });
    } else if (parent?.kind === 'service' && name === 'reasonCode') {
      this.#open.push({ type: 'reason', text: '' });
    } else {
      this.#open.push({ type: 'entity', kind: name, index: this.#addEntity(parent, name, attributes), text: '' });
    }
  }

  text(text: string): void {
    const open = this.#open.at(-1);
    // Text in the schema's own containers is noise, such as a warning that a shell loop wrote into the same log.
    if (open?.type === 'reason' || (open?.type === 'entity' && !own(vocabulary.kinds, open.kind))) open.text += text;
  }

  close(): void {
    const closed = this.#open.pop()!;
    const parent = this.#open.at(-1);
    if (closed.type === 'metric' && !closed.hasValue) {
      throw new MalformedCapture(`metric "${closed.attributes.name}" has no value`);
    }
    if (closed.type === 'reason' && parent?.type === 'entity') {
      parent.reasons = [...(parent.reasons ?? []), schemaSpelling('reasonCode', closed.text.trim())];
    }
    if (closed.type !== 'entity') return;
    if (closed.reasons) this.builder.setAttribute(closed.index, 'reasonCode', closed.reasons.join(REASON_SEPARATOR));
    if (closed.text.trim()) this.builder.setAttribute(closed.index, TEXT_ATTRIBUTE, closed.text.trim());
  }

  finish(): Snapshot {
    // An instance always has hosts, so an empty document lists the jobs: there are none.
    const empty = this.#kinds.size === 0;
    return this.builder.finish(this.#time, {
      kinds: empty ? ['job'] : [...this.#kinds].sort(),
      state: empty || this.#hasState,
      metrics: empty || this.#hasMetrics,
    });
  }

  #checkSize(): void {
    const { entities, series } = this.builder.mark();
    if (entities > MAX_ENTITIES)
      throw new OversizedCapture(`it has more than the limit of ${formatCount(MAX_ENTITIES)} elements`);
    if (series > MAX_METRICS)
      throw new OversizedCapture(`it has more than the limit of ${formatCount(MAX_METRICS)} metrics`);
  }

  #addEntity(parent: (Open & { type: 'entity' }) | undefined, kind: string, given: Attributes): number {
    const { collected, state } = vocabulary.fields;
    const clock = kind === 'pe' && EPOCH_SECONDS.test(given[collected] ?? '') ? Number(given[collected]) : undefined;
    const taken = parent ? (clock === undefined ? undefined : collected) : 'requestTime';
    if (!parent) this.#time = requestTimeOf(given);
    if (parent?.index === 0 && (kind === 'job' || kind === 'host')) this.#kinds.add(kind);
    if (parent && state in given) this.#hasState = true;

    const prefix = own(vocabulary.kinds, kind)?.prefix ?? kind;
    const attributes = kept(given, (name) => name !== taken);
    const index = this.builder.addEntity(parent?.index ?? -1, kind, prefix, keyOf(parent, kind, given), attributes);
    if (clock !== undefined) {
      this.#hasMetrics = true;
      this.builder.addValue(seriesInfo(index, collected, undefined, true), clock, Number.NaN);
    }
    return index;
  }

  #addMetric(owner: number, metric: Attributes, held: Attributes): void {
    const { name, lastChangeObserved = '' } = metric;
    if (name === undefined) throw new MalformedCapture('<metric> has no name');
    const value = metricValueOf(held.value ?? '');
    if (value === undefined) throw new MalformedCapture(`metric "${name}" has "${held.value ?? ''}" for a value`);
    const changedAt = EPOCH_SECONDS.test(lastChangeObserved) ? Number(lastChangeObserved) * SECOND : Number.NaN;

    const details = kept(metric, (key) => key !== 'name' && (key !== 'lastChangeObserved' || Number.isNaN(changedAt)));
    for (const [key, text] of Object.entries(kept(held, (key) => key !== 'value'))) {
      const type = /(^|:)type$/.test(key) ? text.replace(/^.*:/, '') : undefined;
      if (type === undefined) details[VALUE_DETAIL + key] = text;
      else if (type !== 'longType') details[`${VALUE_DETAIL}xsi:type`] = `streams:${type}`;
    }
    this.#hasMetrics = true;
    this.builder.addValue(seriesInfo(owner, name, this.#shared(details)), value, changedAt);
  }

  /**
   * Nearly every metric has one of two sets of details, which need not be held tens of thousands of times. That of a
   * built-in one has two spellings, and the first is kept to, or a metric that switched would become another.
   */
  #shared(details: Attributes): Attributes {
    if (!isBuiltIn(details)) return sameAttributes(details, CUSTOM) ? CUSTOM : details;
    this.#builtIn ??= details;
    return this.#builtIn;
  }
}

const CUSTOM: Attributes = { userDefined: 'true' };
const BUILT_IN: Attributes[] = [{}, { userDefined: 'false' }];
const isBuiltIn = (details: Attributes) => BUILT_IN.some((spelling) => sameAttributes(spelling, details));

function requestTimeOf({ requestTime }: Attributes): Millis {
  if (requestTime === undefined) throw new MalformedCapture('<instance> has no requestTime, so its time is unknown');
  if (!EPOCH_SECONDS.test(requestTime)) throw new MalformedCapture(`requestTime "${requestTime}" is not epoch seconds`);
  return Number(requestTime) * SECOND;
}

function keyOf(parent: (Open & { type: 'entity' }) | undefined, kind: string, attributes: Attributes): string {
  const names = own(KEY_ATTRIBUTES, kind);
  if (names) {
    const missing = names.find((name) => attributes[name] === undefined);
    if (missing) throw new MalformedCapture(`<${kind}> has no ${missing}`);
    return names.map((name) => attributes[name]).join('.');
  }
  if (!parent) throw new MalformedCapture(`the document is a <${kind}>, not an <instance>`);
  // Parallel channels and unknown elements are told apart by position.
  parent.keyless ??= new Map();
  const position = parent.keyless.get(kind) ?? 0;
  parent.keyless.set(kind, position + 1);
  return String(position);
}

/** Leaves out how the document spelled its two namespaces, which the writer declares in its own way. */
function kept(attributes: Attributes, wanted: (name: string) => boolean): Record<string, string> {
  const entries: [string, string][] = [];
  for (const name in attributes) {
    const value = attributes[name]!;
    if (!wanted(name) || isOwnNamespace(name, value)) continue;
    entries.push([name.endsWith(':schemaLocation') ? 'xsi:schemaLocation' : name, schemaSpelling(name, value)]);
  }
  return Object.fromEntries(entries);
}

function isOwnNamespace(name: string, value: string): boolean {
  if (!name.startsWith('xmlns')) return false;
  const ours = ['xmlns', 'xmlns:streams', 'xmlns:xsi'].includes(name);
  return ours || value === STREAMS_NAMESPACE || value === SCHEMA_INSTANCE_NAMESPACE;
}
