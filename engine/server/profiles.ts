import { existsSync } from 'node:fs';
import * as z from 'zod';
import type { ApiRequest } from '../../shared/api/api.ts';
import { HIDDEN_ADDRESS, type Profile, RECEIVERS } from '../../shared/api/live.ts';
import { type AlertSettings, type Attachment, PROFILE } from '../../shared/model/recording.ts';
import { messageOf, UserError } from '../../shared/text/errors.ts';
import { SAVED_ATTACHMENT } from '../record/settings.ts';
import { readUserFile, writeUserFile } from './settings.ts';

const FILE = 'profiles.json';
/** Not in the traces, since one from somebody else must not say what to run. */
const PAST_FILE = 'recordings.json';
const PAST_KEPT = 20;

const ENTRIES = z.array(z.looseObject({ name: z.string() })).catch([]);
const PAST = z.object({ trace: z.string(), title: z.string(), attachment: SAVED_ATTACHMENT });

type PastRecording = z.infer<typeof PAST>;

/** Entries that this version cannot read are passed over, and kept. */
const stored = () => ENTRIES.parse(readUserFile(FILE));
const storedExcept = (name: string) => stored().filter((entry) => entry.name !== name);
const readable = (): Profile[] =>
  stored().flatMap((entry) => PROFILE.extend({ attachment: SAVED_ATTACHMENT }).safeParse(entry).data ?? []);
const past = (): PastRecording[] => [readUserFile(PAST_FILE)].flat().flatMap((each) => PAST.safeParse(each).data ?? []);

function hidden<Saved extends { attachment: Attachment }>(saved: Saved): Saved {
  const alerts = { ...saved.attachment.alerts };
  for (const receiver of RECEIVERS) alerts[receiver] &&= HIDDEN_ADDRESS;
  return { ...saved, attachment: { ...saved.attachment, alerts } };
}

export const listProfiles = (): Profile[] => readable().map(hidden);

/** Newest first. */
export const listPastRecordings = (): PastRecording[] =>
  past()
    .filter(({ trace }) => existsSync(trace))
    .map(hidden);

export function rememberRecording(recording: PastRecording): void {
  // Each run of the demo is another system.
  if (recording.attachment.origin.type === 'demo') return;
  const others = past().filter(({ trace }) => trace !== recording.trace && existsSync(trace));
  try {
    writeUserFile(PAST_FILE, [recording, ...others].slice(0, PAST_KEPT));
  } catch (error) {
    console.error(`The settings of the recording were not saved: ${messageOf(error)}`);
  }
}

/** Puts the saved addresses in place of hidden ones: the profile's, or those that the trace was recorded with. */
export function revealedAlerts(given: AlertSettings, profile: string | undefined, trace?: string): AlertSettings {
  const saved =
    profile === undefined
      ? past().find((each) => each.trace === trace)
      : readable().find(({ name }) => name === profile);
  const alerts = { ...given };
  for (const receiver of RECEIVERS.filter((each) => given[each] === HIDDEN_ADDRESS)) {
    alerts[receiver] = saved?.attachment.alerts[receiver];
    if (!alerts[receiver]) throw new UserError(`The saved address of the ${receiver} is gone. Enter it again.`);
  }
  return alerts;
}

export function revealed(attachment: Attachment, profile: string | undefined, trace?: string): Attachment {
  return { ...attachment, alerts: revealedAlerts(attachment.alerts, profile, trace) };
}

export function saveProfile({ name, attachment, from, trace, replace }: ApiRequest<'saveProfile'>): Profile[] {
  const saved = { name, attachment: revealed(attachment, from ?? (trace ? undefined : name), trace) };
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
