import type {
  Alert,
  Attachment,
  CaptureFailure,
  ControlAction,
  Credentials,
  DemoFault,
  Origin,
  Warning,
} from '../model/recording.ts';
import type { EntityId } from '../model/snapshot.ts';
import type { Millis } from '../text/time.ts';

export interface RecordingStatus {
  /** "streamtool on node01". */
  title: string;
  everySeconds: number;
  keep: string | null;
  /** Of the last tick, or that captures have stopped coming. `since` is the last one of the flow. */
  failure: (CaptureFailure & { since: Millis | null }) | null;
  /** One for each rule that cannot fire. */
  ruleWarnings: string[];
}

/** A recording that this server runs. */
export interface Attached {
  trace: string;
  title: string;
  /** `waiting` until the first capture, before which there is no trace to open. */
  state: 'waiting' | 'recording' | 'ended';
  /** Of the last tick, or what ended it. */
  failure: CaptureFailure | null;
  /** The last one, for where its trace is not shown. */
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
  /** Its recorder was killed, or it is a copy that was taken while that ran. */
  cutOff: boolean;
  warnings: Warning[];
  attached: Attached | null;
  /** All that the trace holds, oldest first. */
  alerts: Alert[];
}

export const cutOffNotice = (end: string) =>
  `Its recorder died, or this is a copy that was taken while it ran. Anything after ${end} is missing.`;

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
  /** `from` names the profile that was loaded, whose webhook a hidden one stands for. Any other stays, unless `replace`. */
  saveProfile(request: Profile & { from?: string; replace?: boolean }): Profile[];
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
  /**
   * Acts at once or refuses, and returns when the system has answered. It is noted in the trace either way. A request
   * that repeats a `confirmation` gets the first one's answer.
   */
  control(request: { trace: string; action: ControlAction; entity: EntityId; confirmation?: string }): null;
  injectFault(request: { trace: string; fault: string }): null;
}
