import { z } from 'zod';
import type { ApiRequest } from '../../shared/api/api.ts';
import { HIDDEN_WEBHOOK, type Profile } from '../../shared/api/live.ts';
import { type Attachment, PROFILE } from '../../shared/model/recording.ts';
import { UserError } from '../../shared/text/errors.ts';
import { SAVED_ATTACHMENT } from '../record/settings.ts';
import { readUserFile, writeUserFile } from './settings.ts';

const FILE = 'profiles.json';

const ENTRIES = z.array(z.looseObject({ name: z.string() })).catch([]);

/** Entries that this version cannot read are passed over, and kept. */
const stored = () => ENTRIES.parse(readUserFile(FILE));
const storedExcept = (name: string) => stored().filter((entry) => entry.name !== name);
const readable = (): Profile[] =>
  stored().flatMap((entry) => PROFILE.extend({ attachment: SAVED_ATTACHMENT }).safeParse(entry).data ?? []);

const withWebhook = (attachment: Attachment, webhook: string | undefined) => ({
  ...attachment,
  alerts: { ...attachment.alerts, webhook },
});

export function listProfiles(): Profile[] {
  return readable().map(({ name, attachment }) => ({
    name,
    attachment: withWebhook(attachment, attachment.alerts.webhook && HIDDEN_WEBHOOK),
  }));
}

/** Puts the saved webhook in place of a hidden one. */
export function revealed(attachment: Attachment, profile: string | undefined): Attachment {
  if (attachment.alerts.webhook !== HIDDEN_WEBHOOK) return attachment;
  const saved = readable().find(({ name }) => name === profile)?.attachment.alerts.webhook;
  if (!saved) throw new UserError('The saved webhook is gone. Enter it again.');
  return withWebhook(attachment, saved);
}

export function saveProfile({ name, attachment, from, replace }: ApiRequest<'saveProfile'>): Profile[] {
  const saved = { name, attachment: revealed(attachment, from ?? name) };
  if (from !== name && !replace && stored().some((entry) => entry.name === name))
    throw new UserError(`There is a profile called ${name} already.`);
  const all = [...storedExcept(name), saved].sort((a, b) => a.name.localeCompare(b.name));
  writeUserFile(FILE, all);
  return listProfiles();
}

export function deleteProfile({ name }: { name: string }): Profile[] {
  writeUserFile(FILE, storedExcept(name));
  return listProfiles();
}
