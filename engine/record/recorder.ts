import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Thresholds } from '../../shared/analysis/thresholds.ts';
import type { ImportProgress } from '../../shared/api.ts';
import { messageOf, UserError } from '../../shared/errors.ts';
import type { Alert, Attachment, CaptureFailure, ControlAction } from '../../shared/model/recording.ts';
import type { EntityId, Millis, Snapshot } from '../../shared/model/snapshot.ts';
import { roleOf } from '../../shared/model/vocabulary.ts';
import { MINUTE, parseDuration, SECOND } from '../../shared/time.ts';
import { describeIdentity, identityOf } from '../sources/identity.ts';
import { addFailedCapture } from '../store/annotations.ts';
import { takeLease } from '../store/lease.ts';
import { LiveTrace } from '../store/live-trace.ts';
import { closeTraceFile, isTraceFile, openTraceFile, readIdentity, readMeta, writeMeta } from '../store/trace-file.ts';
import { Alerter } from './alerter.ts';
import { control } from './control.ts';
import { DEFAULT_FAILURES_CAP, FailureSnapshots } from './failure-snapshots.ts';
import type { Arrival, Feed } from './feed.ts';
import { place } from './placement.ts';
import { writeStatus } from './status.ts';

export interface RecorderOptions {
  output: string;
  attachment: Attachment;
  /** What to do with an existing output. By default it is an error. */
  mode?: 'append' | 'force';
  /** Stop after this many ticks, or captures from a folder; or after as many failures in a row. */
  count?: number;
  failuresCap?: number;
  thresholds?: Partial<Thresholds>;
  createFeed(position: string | undefined): Feed;
  onReport(report: RecorderReport): void;
}

export type RecorderReport =
  /** It is on disk. */
  | { type: 'snapshot'; time: Millis; kinds: string[] }
  | ({ type: 'failure' } & CaptureFailure)
  | { type: 'alert'; alert: Alert }
  | { type: 'saved'; path: string }
  | { type: 'warning'; message: string }
  | ({ type: 'progress' } & ImportProgress);

const LONGEST_BACK_OFF = MINUTE;
/** With `count`, a recording gives up after that many failures in a row, but tries at least this often. */
const FEWEST_TRIES = 3;

/** Asks a feed for captures, tick after tick, and keeps a trace, its alerts and its retention up to date. */
export class Recorder {
  readonly feed: Feed;
  readonly #options: RecorderOptions;
  readonly #alerter: Alerter;
  readonly #cleanup: DisposableStack;
  #live: LiveTrace | undefined;
  #failureSnapshots: FailureSnapshots | undefined;
  /** The last call to the system; the next waits for it. */
  #turn: Promise<unknown> = Promise.resolve();
  #recorded = 0;
  #remarksTold = 0;

  /** Takes the trace's lease, which `run` gives back. */
  constructor(options: RecorderOptions) {
    const { output, mode, attachment, onReport } = options;
    this.#options = options;
    using cleanup = new DisposableStack();
    cleanup.use(takeLease(output));
    if (existsSync(output) && !mode)
      throw new UserError(`${output} already exists. Use --append to go on with it, or --force to replace it.`);
    const resumes = mode === 'append' && existsSync(output);
    this.feed = options.createFeed(resumes ? storedPosition(output, attachment) : undefined);
    this.#alerter = new Alerter(attachment, onReport);
    if (resumes)
      this.#adopt(new LiveTrace(output, options.thresholds, (progress) => onReport({ type: 'progress', ...progress })));
    this.#cleanup = cleanup.move();
  }

  /** Records until `signal` aborts or the count is reached. Resolves to the number of ticks that brought a capture. */
  async run(signal: AbortSignal): Promise<number> {
    const faulted = new AbortController();
    const checkSight = () => Promise.try(() => this.#alerter.checkSight()).catch((error) => faulted.abort(error));
    const watchdog = setInterval(checkSight, Math.min(SECOND, this.#every));
    try {
      await this.#loop(AbortSignal.any([signal, faulted.signal]));
      faulted.signal.throwIfAborted();
      this.#finish();
    } catch (error) {
      const explained = explainStop(this.#options.output, error);
      this.#alerter.reportStop(messageOf(explained));
      throw explained;
    } finally {
      clearInterval(watchdog);
      await this.#turn;
      this.#cleanup.dispose();
      this.#live?.trace[Symbol.dispose]();
      await this.#alerter.close();
    }
    return this.#recorded;
  }

  control(action: ControlAction, entity: EntityId, signal: AbortSignal): Promise<void> {
    if (!this.#options.attachment.allowControl) throw new UserError('This attachment does not allow control.');
    return this.#inTurn(async () => {
      const { fetches } = await control(this.feed, this.#live, action, entity, signal);
      if (fetches) await this.#tick(signal, Number.POSITIVE_INFINITY);
    });
  }

  get #every(): Millis {
    return this.#options.attachment.everySeconds * SECOND;
  }

  async #loop(signal: AbortSignal): Promise<void> {
    const { count = Number.POSITIVE_INFINITY } = this.#options;
    let failures = 0;
    try {
      for (;;) {
        const began = performance.now();
        const failure = await this.#inTurn(() => this.#tick(signal, count));
        failures = failure ? failures + 1 : 0;
        if (this.#recorded >= count) return;
        if (failure && failures >= Math.max(count, FEWEST_TRIES))
          throw new UserError(`Gave up after ${failures} failed captures in a row: ${failure.message}`);
        // A broken file says nothing about the next one, and a look at a folder burdens nobody.
        const doublings = this.feed.asks ? Math.max(0, failures - 1) : 0;
        const backOff = Math.min(this.#every * 2 ** doublings, Math.max(this.#every, LONGEST_BACK_OFF));
        await sleep(Math.max(0, backOff - (performance.now() - began)), undefined, { signal });
      }
    } catch (error) {
      if (!signal.aborted || (error !== signal.reason && (error as Error).name !== 'AbortError')) throw error;
    }
  }

  /** Resolves to the failure that left this tick without a capture of the flow graph, if one did. */
  async #tick(signal: AbortSignal, count: number): Promise<CaptureFailure | null> {
    const { feed } = this;
    let failure: CaptureFailure | null = null;
    let sawFlow = false;
    let whole = true;
    for await (const polled of feed.poll(signal)) {
      const arrival = this.#ofThisInstance(polled);
      if ('failure' in arrival) {
        failure = arrival.failure;
        this.#options.onReport({ type: 'failure', ...failure });
        continue;
      }
      const isNew = this.#store(arrival.system, arrival.snapshot);
      const { vocabulary } = this.#live!.trace;
      sawFlow ||= !feed.asks || arrival.snapshot.scope.kinds.some((kind) => roleOf(vocabulary, kind) !== 'host');
      if (!feed.asks && isNew && ++this.#recorded >= count) {
        whole = false;
        break;
      }
    }
    for (const message of [...(feed.remarks ?? [])].slice(this.#remarksTold))
      this.#options.onReport({ type: 'warning', message });
    this.#remarksTold = feed.remarks?.size ?? 0;
    if (feed.asks && sawFlow) this.#recorded++;
    this.#alerter.noteTick(sawFlow, failure);
    this.#afterTick(failure, sawFlow, whole);
    return sawFlow ? null : failure;
  }

  /** A stray file must not end a recording. A system that answers as another instance was misnamed. */
  #ofThisInstance(arrival: Arrival): Arrival {
    if ('failure' in arrival || !this.#live) return arrival;
    const [own, arrived] = [readIdentity(this.#live.trace.db), identityOf(arrival)];
    if (isDeepStrictEqual(own, arrived)) return arrival;
    const message = `${this.#options.output} records ${describeIdentity(own)}, but this capture is of ${describeIdentity(arrived)}.`;
    if (this.feed.asks) throw new UserError(message);
    return { failure: { message, remedy: 'Give each instance a folder and a trace of its own.' } };
  }

  #store(system: string, arrived: Snapshot): boolean {
    const { output, mode, thresholds, onReport } = this.#options;
    let snapshot: Snapshot | null = arrived;
    if (!this.#live) this.#adopt(LiveTrace.create(output, system, arrived, mode === 'force', thresholds));
    else {
      snapshot = place(this.#live, arrived, this.feed.asks);
      if (!snapshot) return false;
      this.#live.add(snapshot);
    }
    onReport({ type: 'snapshot', time: snapshot.time, kinds: snapshot.scope.kinds });
    this.#lookAfter(this.#live!);
    return true;
  }

  #adopt(live: LiveTrace): void {
    const { attachment, failuresCap = DEFAULT_FAILURES_CAP } = this.#options;
    this.#live = live;
    this.#alerter.watch(live);
    if (attachment.keep) this.#failureSnapshots = new FailureSnapshots(live.trace, failuresCap, live.openIncidents());
    writeStatus(live.trace.db, this.feed, attachment, null);
  }

  #lookAfter(live: LiveTrace): void {
    const { attachment, onReport } = this.#options;
    this.#alerter.evaluate();
    const saver = this.#failureSnapshots;
    for (const path of saver?.update(live.openIncidents(), live.world.time) ?? []) onReport({ type: 'saved', path });
    if (saver) live.expire(Math.min(live.world.time - parseDuration(attachment.keep!), saver.neededFrom));
    live.fold();
  }

  #afterTick(failure: CaptureFailure | null, sawFlow: boolean, whole: boolean): void {
    const live = this.#live;
    if (!live) return;
    live.catchUp();
    const { db } = live.trace;
    const position = whole ? this.feed.position?.() : undefined;
    // A poll that found nothing new says nothing about an earlier failure.
    if (!failure && !sawFlow) return;
    live.write(() => {
      if (failure && !sawFlow) addFailedCapture(db, live.world.time, failure);
      if (position !== undefined)
        writeMeta(db, 'position', JSON.stringify([this.#options.attachment.origin, position]));
      writeStatus(db, this.feed, this.#options.attachment, failure);
    });
  }

  #finish(): void {
    this.#live?.catchUp();
    this.#live?.fold(2);
    for (const path of this.#failureSnapshots?.saveUnfinished() ?? []) this.#options.onReport({ type: 'saved', path });
  }

  #inTurn<Result>(call: () => Promise<Result>): Promise<Result> {
    const result = this.#turn.then(call);
    this.#turn = result.catch(() => {});
    return result;
  }
}

/** Only a position that the same origin left. */
function storedPosition(path: string, { origin }: Attachment): string | undefined {
  const db = openTraceFile(path);
  const [owner, position] = JSON.parse(readMeta(db, 'position') ?? '[]');
  closeTraceFile(db);
  return JSON.stringify(owner) === JSON.stringify(origin) ? position : undefined;
}

function explainStop(output: string, error: unknown): unknown {
  const code = String((error as { code?: unknown }).code);
  if (!/^(SQLITE_(FULL|IOERR)|ENOSPC|EDQUOT)/.test(code)) return error;
  const kept = isTraceFile(output)
    ? ' Every snapshot that was reported is in it: make room, and go on with --append.'
    : '';
  return new UserError(`${output} cannot be written (${messageOf(error)}); the disk may be full.${kept}`);
}
