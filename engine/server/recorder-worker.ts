import { parentPort, workerData } from 'node:worker_threads';
import type { Attached } from '../../shared/api/live.ts';
import { messageOf, UserError } from '../../shared/text/errors.ts';
import { type Millis, SECOND } from '../../shared/text/time.ts';
import { createFeed } from '../record/feeds/feeds.ts';
import { Recorder } from '../record/recorder.ts';
import type { Order, RecorderJob, Word } from './recordings.ts';

/** What the user confirmed any longer ago may no longer be what they want. */
const LATEST_CONTROL = 3 * SECOND;

const port = parentPort!;
const job: RecorderJob = workerData;
const say = (word: Word) => port.postMessage(word);
const update = (changes: Partial<Attached>) => say({ type: 'update', changes });
const stopping = new AbortController();

const recorder = new Recorder({
  ...job,
  createFeed: (position) => createFeed(job.attachment.origin, position, job.credentials),
  onReport(report) {
    if (report.type === 'snapshot') update({ state: 'recording', failure: null });
    if (report.type === 'failure') update({ failure: { message: report.message, remedy: report.remedy } });
    if (report.type === 'warning') update({ warning: report.message });
  },
});
const { title, control, demo } = recorder.feed;
update({ title, canControl: !!control && job.attachment.allowControl, demoFaults: demo?.faults ?? [] });

port.on('message', async ({ id, sentAt, ...order }: Order & { id: number; sentAt: Millis }) => {
  try {
    if (order.type === 'stop') stopping.abort();
    else if (order.type === 'inject') demo?.inject(order.fault);
    else if (Date.now() - sentAt > LATEST_CONTROL)
      throw new UserError('The recorder was busy, so nothing was done. Try again.');
    else await recorder.control(order.action, order.entity, stopping.signal);
    say({ type: 'reply', id, error: null });
  } catch (error) {
    say({ type: 'reply', id, error: messageOf(error) });
  }
});
await recorder.run(stopping.signal);
port.close();
