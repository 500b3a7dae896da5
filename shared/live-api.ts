import type {
  Alert,
  Attachment,
  CaptureFailure,
  ControlAction,
  Credentials,
  DemoFault,
  Origin,
} from './model/recording.ts';
import type { EntityId, Millis } from './model/snapshot.ts';

export interface RecordingStatus {
  /** "streamtool on node01". */
  title: string;
  everySeconds: number;
  keep: string | null;
  /** Of the last tick. */
  failure: CaptureFailure | null;
}

/** A recording that this server runs. */
export interface Attached {
  trace: string;
  title: string;
  /** `waiting` until the first capture, before which there is no trace to open. */
  state: 'waiting' | 'recording' | 'ended';
  /** Of the last tick, or what ended it. */
  failure: CaptureFailure | null;
  /** The last trouble with its alerts: a rule that names an unknown field, or a webhook that failed. */
  warning: string | null;
  /** The attachment allows control, and its origin can pass it on. */
  canControl: boolean;
  demoFaults: DemoFault[];
}

export interface LiveState {
  /** Changes whenever anything in the trace does. Event and incident numbers may change with it. */
  revision: string;
  end: Millis;
  /** Null when nobody is recording the trace, here or in another process. */
  recording: RecordingStatus | null;
  attached: Attached | null;
  /** All that the trace holds, oldest first. */
  alerts: Alert[];
}

export interface Profile {
  name: string;
  /** A webhook comes back as `HIDDEN_WEBHOOK`; send that back, with the profile's name, to mean the saved one. */
  attachment: Attachment;
}

export const HIDDEN_WEBHOOK = 'https://saved.invalid/';

/** With `&attach=demo` in its URL, the page starts this at once, or follows it if it is running. */
export const DEMO_ATTACHMENT: Omit<Attachment, 'alerts'> = {
  origin: { type: 'demo' },
  everySeconds: 3,
  keep: '1h',
  allowControl: true,
};

export interface LiveApi {
  /** Saved profiles, and this server's recordings. They go on when the page leaves them, until stopped. */
  attachments(request: object): { profiles: Profile[]; attached: Attached[] };
  /** `from` names the profile whose webhook a hidden one stands for; by default this one. */
  saveProfile(request: Profile & { from?: string }): Profile[];
  deleteProfile(request: { name: string }): Profile[];
  /** One tick, of which nothing is stored. `summary` says what it saw. */
  testConnection(request: { origin: Origin; credentials?: Credentials }): {
    summary: string | null;
    failure: CaptureFailure | null;
  };
  /** Records into a new trace in the user's data folder, or goes on with `trace`. */
  attach(request: { attachment: Attachment; credentials?: Credentials; profile?: string; trace?: string }): Attached;
  /** Returns once the trace is closed. */
  detach(request: { trace: string }): Attached;
  /** Cheap enough to ask every second. */
  live(request: { trace: string }): LiveState;
  /** Returns once the system has answered. It is noted in the trace either way. */
  control(request: { trace: string; action: ControlAction; entity: EntityId }): null;
  injectFault(request: { trace: string; fault: string }): null;
}
