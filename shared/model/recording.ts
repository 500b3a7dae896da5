import * as z from 'zod';
import { messageOf } from '../text/errors.ts';
import { type Millis, parseDuration } from '../text/time.ts';
import { type Named, SEVERITIES } from './incidents.ts';

const OWN_LABELS = ['alertname', 'severity', 'instance', 'jobs', 'entity', 'recorder'];

const name = z.string().trim().min(1).max(200);
const text = z.string().min(1).max(4096);
const seconds = z.number().positive().max(86_400);

/** Text that `parse` accepts; otherwise its message. */
export const parsedBy = (parse: (text: string) => unknown) =>
  text.check(({ value, issues }) => {
    try {
      parse(value);
    } catch (error) {
      issues.push({ code: 'custom', input: value, message: messageOf(error) });
    }
  });
const duration = parsedBy(parseDuration);
const isNoTime = (length: string) => /^\s*[0.]+\s*[a-z]/.test(length);

/** Passed to streamtool as arguments. None is a secret: streamtool logs in with the keys of `streamtool genkey`. */
const STREAMTOOL = z
  .object({
    /** By default `streamtool` on the PATH. */
    path: text,
    domain: text,
    instance: text,
    user: text,
    /** `host:port`, several with commas, or `embedded`. */
    zookeeper: text,
    jobs: z.array(text),
    jobNames: z.array(text),
    jobUsers: z.array(text),
    /** A call that takes longer is ended. */
    timeoutSeconds: seconds,
  })
  .partial();

const originSchema = (url: z.ZodString) =>
  z.discriminatedUnion('type', [
    STREAMTOOL.extend({ type: z.literal('streamtool') }),
    /** `profile` is a script on that host to source first. */
    STREAMTOOL.extend({ type: z.literal('ssh'), host: text, profile: text.optional() }),
    z.object({ type: z.literal('watch'), folder: text }),
    z.object({
      type: z.literal('url'),
      /** One, or one for each node of a system that has no single address. */
      urls: z.array(url).min(1).max(1000),
      /** Which it is, in place of finding that out, and which instance, where the server has several. */
      system: text.optional(),
      instance: text.optional(),
      user: text.optional(),
      /** The certificate of a private authority, which is then the only one trusted. */
      caFile: text.optional(),
      /** Sampled error records keep their data, and not only their errors. */
      recordFields: z.boolean().optional(),
      timeoutSeconds: seconds.optional(),
    }),
    /** The simulator's stand-in for streamtool. */
    z.object({ type: z.literal('demo') }),
  ]);

/** Names, ids or applications. `*` stands for any text. */
const jobs = z.array(name).min(1).max(200).optional();
const severity = z.enum(SEVERITIES).optional();

const ruleSchema = (filter: z.ZodString) =>
  z.discriminatedUnion('on', [
    /** Fires for each entity that the filter has held for, for that long, unless it folds into an incident's alert. */
    z.strictObject({
      name,
      on: z.undefined().optional(),
      when: filter,
      for: duration.optional(),
      jobs,
      severity,
      fold: z.boolean().optional(),
    }),
    /** `severity` is the least that fires. */
    z.strictObject({ name, on: z.literal('incident'), severity, jobs }),
    /** No capture has arrived for that long. */
    z.strictObject({ name, on: z.literal('blind'), for: duration.optional(), severity }),
  ]);

const isWebAddress = (url: string) => /^https?:\/\/[^\s/?#]+\S*$/i.test(url) && z.url().safeParse(url).success;
const NO_WEB_ADDRESS = 'It must be a URL that begins with http:// or https://.';

/** The addresses of a cluster of Alertmanagers, each of which wants every alert. */
export const addressesIn = (text: string) => text.trim().split(/\s*,\s*(?=https?:)/i);

const labels = z.record(z.string(), text).check(({ value, issues }) => {
  for (const label of Object.keys(value)) {
    const mistake = OWN_LABELS.includes(label)
      ? `Headwater sets "${label}" itself.`
      : !/^[a-z_]\w*$/i.test(label) && `"${label}" may hold only letters, digits and _, and not begin with a digit.`;
    if (mistake) issues.push({ code: 'custom', input: value, message: mistake });
  }
});

/** The engine passes stricter checks of URLs and filters, since only it knows the sources. */
export const attachmentSchema = ({ url = text, filter = text } = {}) =>
  z.object({
    origin: originSchema(url),
    everySeconds: seconds,
    /** Bounds the trace, such as `24h`. */
    keep: duration.refine((keep) => !isNoTime(keep), 'A recording must keep something.').optional(),
    /** What is kept of the logs that are fetched for an incident. By default, the failure's own entries. */
    logs: z.enum(['none', 'failure', 'all']).optional(),
    allowControl: z.boolean(),
    alerts: z.strictObject({
      rules: z
        .array(ruleSchema(filter))
        .max(200)
        .refine(
          (rules) => new Set(rules.map((each) => each.name)).size === rules.length,
          'Two rules have the same name.',
        ),
      /** Gets a POST of JSON when an alert fires and when it clears. It may hold a secret, and is never shown or logged. */
      webhook: text.refine(isWebAddress, NO_WEB_ADDRESS).optional(),
      /** As secret as the webhook. Several have commas between them. */
      alertmanager: text.refine((all) => addressesIn(all).every(isWebAddress), NO_WEB_ADDRESS).optional(),
      /** Added to all that Alertmanager gets. */
      labels: labels.optional(),
      /** How often it gets the heartbeat, and the alerts that still fire. */
      heartbeat: duration.refine((every) => !isNoTime(every), 'It must be longer than that.').optional(),
    }),
  });

export const PROFILE = z.object({ name, attachment: attachmentSchema() });
/** Kept apart from an attachment, so that they are never saved with one. */
export const CREDENTIALS = z.object({ password: text.optional(), token: text.optional() });

/** All that a recording needs. Saved under a name, it is a profile. */
export type Attachment = z.infer<typeof PROFILE>['attachment'];
/** Where a recording gets its captures. */
export type Origin = Attachment['origin'];
export type StreamtoolSettings = z.infer<typeof STREAMTOOL>;
export type UrlSettings = Omit<Extract<Origin, { type: 'url' }>, 'type'>;
export type AlertSettings = Attachment['alerts'];
export type AlertRule = AlertSettings['rules'][number];
export type ConditionRule = Extract<AlertRule, { when: string }>;
export type Credentials = z.infer<typeof CREDENTIALS>;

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

export interface Note {
  id: number;
  time: Millis;
  /** Null for a note on a time alone. */
  entity: string | null;
  /** `control` notes are written by the recorder, and cannot be changed. */
  kind: 'note' | 'bookmark' | 'control';
  text: string;
}
