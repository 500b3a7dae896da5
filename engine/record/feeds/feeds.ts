import type { CaptureFailure, Credentials, Origin } from '../../../shared/model/recording.ts';
import { redact } from '../../../shared/text/redact.ts';
import { liveDemo } from '../../simulator/streamtool/demo.ts';
import type { Feed } from '../../sources/feed.ts';
import { Redactor } from '../../sources/registry/redactor.ts';
import { streamtoolFeed } from '../../sources/streams/streamtool-feed.ts';
import { streamtoolProcess } from '../../sources/streams/streamtool-process.ts';
import { urlFeed } from './url-feed.ts';
import { watchFeed } from './watch-feed.ts';

/** Contacts nothing yet. Throws a UserError for settings that cannot be used. `position` is an earlier run's. */
export function createFeed(origin: Origin, position?: string, credentials: Credentials = {}): Feed {
  const feed = feedFrom(origin, position, credentials);
  const { control } = feed;
  const redactor = new Redactor();
  const redacted = (failure: CaptureFailure) => ({ ...failure, message: redact(failure.message) });
  return {
    ...feed,
    async *poll(signal) {
      for await (const arrival of feed.poll(signal))
        yield 'failure' in arrival
          ? { failure: redacted(arrival.failure) }
          : { ...arrival, snapshot: redactor.clean(arrival.snapshot) };
    },
    control: control && ((...order) => control(...order).then((failure) => failure && redacted(failure))),
  };
}

function feedFrom(origin: Origin, position: string | undefined, credentials: Credentials): Feed {
  switch (origin.type) {
    case 'streamtool':
      return streamtoolFeed('streamtool on this machine', streamtoolProcess(origin), origin);
    case 'ssh':
      return streamtoolFeed(`streamtool on ${origin.host}`, streamtoolProcess(origin), origin);
    case 'watch':
      return watchFeed(origin.folder, position);
    case 'url':
      return urlFeed(origin, credentials);
    case 'demo': {
      const { streamtool, faults, inject } = liveDemo();
      return { ...streamtoolFeed('a simulated instance', streamtool, {}), demo: { faults, inject } };
    }
  }
}
