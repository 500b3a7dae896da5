import { z } from 'zod';
import { messageOf, UserError } from '../../shared/errors.ts';
import { compileFilter } from '../../shared/filter/filter.ts';
import { SEVERITIES } from '../../shared/model/incidents.ts';
import type { AlertSettings, Attachment, Credentials, Origin } from '../../shared/model/recording.ts';
import { parseDuration } from '../../shared/time.ts';
import { checkedUrl } from './endpoint.ts';

const name = z.string().trim().min(1).max(200);
const text = z.string().min(1).max(4096);

/** Text that `parse` accepts; otherwise its message. */
const parsedBy = (parse: (text: string) => unknown) =>
  text.check(({ value, issues }) => {
    try {
      parse(value);
    } catch (error) {
      issues.push({ code: 'custom', input: value, message: messageOf(error) });
    }
  });
const length = parsedBy(parseDuration);

function entityFilter(when: string): void {
  if (compileFilter(when).isAboutEvents) throw new UserError('A rule is about states and metrics, not events.');
}

const RULE = z.discriminatedUnion('on', [
  z.strictObject({ name, on: z.undefined().optional(), when: parsedBy(entityFilter), for: length.optional() }),
  z.strictObject({ name, on: z.literal('incident'), severity: z.enum(SEVERITIES).optional() }),
  z.strictObject({ name, on: z.literal('blind'), for: length.optional() }),
]);

export const ALERT_SETTINGS: z.ZodType<AlertSettings> = z.strictObject({
  rules: z
    .array(RULE)
    .max(200)
    .refine((rules) => new Set(rules.map((rule) => rule.name)).size === rules.length, 'Two rules have the same name.'),
  webhook: z.url({ protocol: /^https?$/, error: 'The webhook must be an http or https URL.' }).optional(),
});

const timeoutSeconds = z.number().positive().max(86_400).optional();

const streamtool = {
  path: text.optional(),
  domain: text.optional(),
  instance: text.optional(),
  user: text.optional(),
  zookeeper: text.optional(),
  jobs: z.array(text).optional(),
  jobNames: z.array(text).optional(),
  jobUsers: z.array(text).optional(),
  timeoutSeconds,
};

export const ORIGIN: z.ZodType<Origin> = z.discriminatedUnion('type', [
  z.object({ type: z.literal('streamtool'), ...streamtool }),
  z.object({ type: z.literal('ssh'), host: text, profile: text.optional(), ...streamtool }),
  z.object({ type: z.literal('watch'), folder: text }),
  z.object({
    type: z.literal('url'),
    urls: z.array(parsedBy(checkedUrl)).min(1).max(1000),
    user: text.optional(),
    caFile: text.optional(),
    timeoutSeconds,
  }),
  z.object({ type: z.literal('demo') }),
]);

export const CREDENTIALS: z.ZodType<Credentials> = z.object({ password: text.optional(), token: text.optional() });

export const ATTACHMENT: z.ZodType<Attachment> = z.object({
  origin: ORIGIN,
  everySeconds: z.number().positive().max(86_400),
  keep: length.refine((keep) => !/^\s*[0.]+\s*[a-z]/.test(keep), 'A recording must keep something.').optional(),
  allowControl: z.boolean(),
  alerts: ALERT_SETTINGS,
});
