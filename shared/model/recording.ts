import type { Millis } from '../text/time.ts';
import type { Named, Severity } from './incidents.ts';

/** Passed to streamtool as arguments. None is a secret: streamtool logs in with the keys of `streamtool genkey`. */
export interface StreamtoolSettings {
  /** By default `streamtool` on the PATH. */
  path?: string;
  domain?: string;
  instance?: string;
  user?: string;
  /** `host:port`, several with commas, or `embedded`. */
  zookeeper?: string;
  jobs?: string[];
  jobNames?: string[];
  jobUsers?: string[];
  /** A call that takes longer is ended. */
  timeoutSeconds?: number;
}

export interface UrlSettings {
  /** One, or one for each node of a system that has no single address. */
  urls: string[];
  user?: string;
  /** The certificate of a private authority, which is then the only one trusted. */
  caFile?: string;
  /** Sampled error records keep their data, and not only their errors. */
  recordFields?: boolean;
  timeoutSeconds?: number;
}

/** Kept apart from an attachment, so that they are never saved with one. */
export interface Credentials {
  password?: string;
  token?: string;
}

/** Where a recording gets its captures. */
export type Origin =
  | ({ type: 'streamtool' } & StreamtoolSettings)
  /** `profile` is a script on that host to source first. */
  | ({ type: 'ssh'; host: string; profile?: string } & StreamtoolSettings)
  | { type: 'watch'; folder: string }
  | ({ type: 'url' } & UrlSettings)
  /** The simulator's stand-in for streamtool. */
  | { type: 'demo' };

/** Why a capture could not be had: the system's own message, and what to do about it if that is known. */
export interface CaptureFailure {
  message: string;
  remedy: string | null;
}

/** Trouble that a trace's snapshots do not show: a broken file, a clock that jumped, an alert that was not delivered. */
export interface Warning {
  /** Of the last time that it happened. */
  time: Millis;
  message: string;
  count: number;
}

/** One of the keys of a vocabulary's `controls`. */
export type ControlAction = string;

/** A fault that the demo can be given. */
export interface DemoFault {
  id: string;
  title: string;
  description: string;
}

export type AlertRule = { name: string } & (
  | {
      /** A filter. The alert fires for each entity that it holds for. */
      when: string;
      /** How long it must hold first, such as `30s`. */
      for?: string;
    }
  | { on: 'incident'; severity?: Severity }
  /** No capture has arrived for this long. */
  | { on: 'blind'; for?: string }
);

export interface AlertSettings {
  rules: AlertRule[];
  /** Gets a POST of JSON when an alert fires and when it clears. It may hold a secret, and is never shown or logged. */
  webhook?: string;
}

export interface Alert {
  id: number;
  rule: string;
  /** Null when the recording went blind. */
  subject: Named | null;
  message: string;
  start: Millis;
  /** Null while it fires. */
  end: Millis | null;
}

/** All that a recording needs. Saved under a name, it is a profile. */
export interface Attachment {
  origin: Origin;
  everySeconds: number;
  /** Bounds the trace, such as `24h`. */
  keep?: string;
  allowControl: boolean;
  alerts: AlertSettings;
}

export interface Note {
  id: number;
  time: Millis;
  /** Null for a note on a time alone. */
  entity: string | null;
  /** `control` notes are written by the recorder, and cannot be changed. */
  kind: 'note' | 'bookmark' | 'control';
  text: string;
}
