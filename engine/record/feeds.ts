import type { Credentials, Origin } from '../../shared/model/recording.ts';
import { liveDemo } from '../simulator/streamtool/demo.ts';
import { streamtoolFeed } from '../sources/streams/streamtool-feed.ts';
import { streamtoolProcess } from '../sources/streams/streamtool-process.ts';
import type { Feed } from './feed.ts';
import { urlFeed } from './url-feed.ts';
import { watchFeed } from './watch-feed.ts';

/** Contacts nothing yet. Throws a UserError for settings that cannot be used. `position` is an earlier run's. */
export function createFeed(origin: Origin, position?: string, credentials: Credentials = {}): Feed {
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
