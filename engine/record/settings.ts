import { z } from 'zod';
import { checkRule } from '../../shared/filter/check.ts';
import { compileFilter } from '../../shared/filter/filter.ts';
import { namesOfAny } from '../../shared/filter/names.ts';
import { SEVERITIES } from '../../shared/model/incidents.ts';
import type { AlertSettings, Attachment, Credentials, Origin } from '../../shared/model/recording.ts';
import { messageOf } from '../../shared/text/errors.ts';
import { parseDuration } from '../../shared/text/time.ts';
import { SOURCES } from '../sources/registry/sources.ts';
import { checkedUrl } from '../transport/endpoint.ts';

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

const KNOWN_NAMES = namesOfAny(SOURCES.map(({ vocabulary }) => vocabulary));
const condition = parsedBy((when) => checkRule(compileFilter(when), KNOWN_NAMES));

function alertSettings(when: z.ZodString): z.ZodType<AlertSettings> {
  const rule = z.discriminatedUnion('on', [
    z.strictObject({ name, on: z.undefined().optional(), when, for: length.optional() }),
    z.strictObject({ name, on: z.literal('incident'), severity: z.enum(SEVERITIES).optional() }),
    z.strictObject({ name, on: z.literal('blind'), for: length.optional() }),
  ]);
  return z.strictObject({
    rules: z
      .array(rule)
      .max(200)
      .refine(
        (rules) => new Set(rules.map((each) => each.name)).size === rules.length,
        'Two rules have the same name.',
      ),
    webhook: z.url({ protocol: /^https?$/, error: 'The webhook must be an http or https URL.' }).optional(),
  });
}

export const ALERT_SETTINGS = alertSettings(condition);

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
    recordFields: z.boolean().optional(),
    timeoutSeconds,
  }),
  z.object({ type: z.literal('demo') }),
]);

export const CREDENTIALS: z.ZodType<Credentials> = z.object({ password: text.optional(), token: text.optional() });

const attachment = z.object({
  origin: ORIGIN,
  everySeconds: z.number().positive().max(86_400),
  keep: length.refine((keep) => !/^\s*[0.]+\s*[a-z]/.test(keep), 'A recording must keep something.').optional(),
  allowControl: z.boolean(),
});

export const ATTACHMENT: z.ZodType<Attachment> = attachment.extend({ alerts: ALERT_SETTINGS });
/** One with a mistake in a rule can still be loaded, and mended. */
export const SAVED_ATTACHMENT: z.ZodType<Attachment> = attachment.extend({ alerts: alertSettings(text) });
