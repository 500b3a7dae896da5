import { randomUUID } from 'node:crypto';
import type { Attached } from '../../shared/api/live.ts';
import type { ControlAction } from '../../shared/model/recording.ts';
import type { EntityId } from '../../shared/model/snapshot.ts';
import { messageOf, UserError } from '../../shared/text/errors.ts';
import type { RecorderListener, RecorderWorker, RecordingPlan } from './recorder-worker.ts';
import { startThread, type Thread } from './threads.ts';

const NOT_RECORDING = 'This Headwater is not recording that trace.';

interface Recording {
  attached: Attached;
  call: Thread<RecorderWorker>['call'];
  ended: Promise<void>;
}

/** The server's recorders, each in a thread of its own. */
export class Recordings {
  readonly #all = new Map<string, Recording>();
  /** By confirmation. A browser may send a request again when its connection breaks. */
  readonly #controls = new Map<string, Promise<null>>();

  /** Resolves once it has the trace's lease, and rejects if it cannot start. */
  async start(plan: RecordingPlan, onFirstCapture: () => void): Promise<Attached> {
    if ((this.find(plan.output)?.state ?? 'ended') !== 'ended')
      throw new UserError(`${plan.output} is being recorded already.`);
    const attached: Attached = {
      trace: plan.output,
      title: '',
      state: 'waiting',
      failure: null,
      warning: null,
      canControl: false,
      demoFaults: [],
    };
    const started = Promise.withResolvers<void>();
    const offered: RecorderListener = {
      update(changes) {
        if (attached.state === 'waiting' && changes.state === 'recording') onFirstCapture();
        Object.assign(attached, changes);
        started.resolve();
      },
    };
    const thread = startThread<RecorderWorker>('recorder', { workerData: plan, offered });
    const ended = thread.ended.then((crash) => {
      const failure = crash ? { message: messageOf(crash), remedy: null } : null;
      Object.assign(attached, { state: 'ended', canControl: false, demoFaults: [], failure });
      if (failure) started.reject(new UserError(failure.message));
    });
    await started.promise;
    this.#all.set(plan.output, { attached, call: thread.call, ended });
    return attached;
  }

  list(): Attached[] {
    return [...this.#all.values()].map(({ attached }) => attached);
  }

  find(trace: string): Attached | undefined {
    return this.#all.get(trace)?.attached;
  }

  control(trace: string, action: ControlAction, entity: EntityId, confirmation: string = randomUUID()): Promise<null> {
    const answer =
      this.#controls.get(confirmation) ?? this.#ask(trace, (call) => call.control(action, entity, Date.now()));
    this.#controls.set(confirmation, answer);
    return answer;
  }

  injectFault(trace: string, fault: string): Promise<null> {
    return this.#ask(trace, (call) => call.injectFault(fault));
  }

  async stop(trace: string): Promise<Attached> {
    const recording = this.#all.get(trace);
    if (!recording) throw new UserError(NOT_RECORDING);
    if (!recording.call.$closed) await recording.call.stop.asEvent();
    await recording.ended;
    return recording.attached;
  }

  async stopAll(): Promise<void> {
    await Promise.all([...this.#all.keys()].map((trace) => this.stop(trace)));
  }

  async #ask(trace: string, ask: (call: Recording['call']) => Promise<void>): Promise<null> {
    const call = this.#all.get(trace)?.call;
    if (!call || call.$closed) throw new UserError(NOT_RECORDING);
    await ask(call).catch((error) => {
      throw new UserError(call.$closed ? 'The recording ended first.' : messageOf(error));
    });
    return null;
  }
}
