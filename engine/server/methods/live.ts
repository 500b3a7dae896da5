import { resolve } from 'node:path';
import { z } from 'zod';
import type { LiveApi } from '../../../shared/api/live.ts';
import { dateAndTime } from '../../../shared/text/time.ts';
import { createFeed } from '../../record/feeds/feeds.ts';
import { testFeed } from '../../record/feeds/test-feed.ts';
import { ATTACHMENT, CREDENTIALS, ORIGIN } from '../../record/settings.ts';
import { readAlerts, readWarnings } from '../../store/annotations.ts';
import { readStatus } from '../../store/status.ts';
import { deleteProfile, listProfiles, PROFILE, revealed, saveProfile } from '../profiles.ts';
import { noteOpened } from '../settings.ts';
import { type Methods, method, ofTrace, text } from './define.ts';

export const liveMethods: Methods<LiveApi> = {
  attachments: method(z.object({}), (_, { recordings }) => ({ profiles: listProfiles(), attached: recordings.list() })),
  saveProfile: method(PROFILE.extend({ from: text.optional(), replace: z.boolean().optional() }), saveProfile),
  deleteProfile: method(z.object({ name: text }), deleteProfile),
  testConnection: method(
    z.object({ origin: ORIGIN, credentials: CREDENTIALS.optional() }),
    ({ origin, credentials }, session) => testFeed(createFeed(origin, undefined, credentials), session.closing),
  ),
  attach: method(
    z.object({
      attachment: ATTACHMENT,
      credentials: CREDENTIALS.optional(),
      profile: text.optional(),
      trace: text.optional(),
    }),
    ({ attachment, credentials, profile, trace }, session) => {
      const stem = `${profile?.replace(/[^\p{L}\p{N}_-]+/gu, '-') ?? attachment.origin.type}-${dateAndTime(Date.now()).slice(0, 10)}`;
      const output = trace === undefined ? session.freeName(stem) : resolve(trace);
      const job = {
        output,
        attachment: revealed(attachment, profile),
        credentials,
        mode: trace === undefined ? undefined : ('append' as const),
      };
      return session.recordings.start(job, () => noteOpened(output));
    },
  ),
  detach: method(ofTrace, async ({ trace }, session) => {
    const attached = await session.recordings.stop(trace);
    session.traces.releaseIfJournalled(trace);
    return attached;
  }),
  live: method(ofTrace, (request, session) => {
    const state = session.traces.read(request.trace, (trace) => ({
      revision: session.traces.revisionOf(request.trace),
      end: trace.extent().end,
      ...readStatus(trace.db),
      warnings: readWarnings(trace.db),
      attached: session.recordings.find(request.trace) ?? null,
      alerts: readAlerts(trace.db),
    }));
    if (!state.recording) session.traces.releaseIfJournalled(request.trace);
    return state;
  }),
  control: method(
    ofTrace.extend({ action: text, entity: text, confirmation: text.optional() }),
    ({ trace, action, entity, confirmation }, { recordings }) =>
      recordings.control(trace, action, entity, confirmation),
  ),
  injectFault: method(ofTrace.extend({ fault: text }), ({ trace, fault }, { recordings }) =>
    recordings.order(trace, { type: 'inject', fault }),
  ),
};
