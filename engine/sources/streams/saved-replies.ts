import * as z from 'zod';
import type { Snapshot } from '../../../shared/model/snapshot.ts';
import { messageOf } from '../../../shared/text/errors.ts';
import { maxBy } from '../../../shared/text/numbers.ts';
import { MINUTE, type Millis } from '../../../shared/text/time.ts';
import { compress, decompress } from '../../store/codec/bytes.ts';
import { checked, parseJson, ShapeError } from '../../transport/json.ts';
import { timesIn } from '../file-time.ts';
import type { InputFile, Replies } from '../source.ts';
import { jobsSnapshot } from './rest-capture.ts';
import { idIn, JOB_SNAPSHOT, JOBS_SNAPSHOT, type Job } from './rest-replies.ts';
import { capturesAmong, isSavedList, type Page, pageOf, SAVED_TOGETHER, stateIn } from './saved-lists.ts';

/** What the Streams metric exporter puts around a reply of JMX. */
const WRAPPERS = ['jobMetrics', 'allMetrics', 'jobSnapshot', 'allSnapshots'];
const UNNAMED = 'unnamed';
/** So many replies of metrics wait for one that names their instance, in a folder that is watched. */
const MOST_UNNAMED = 5;
const NO_METRICS = 'The saved lists hold no metrics. Save jobs/metricssnapshot with them to have those.';

interface Saved extends Omit<InputFile, 'bytes'> {
  isState: boolean;
  /** Of its job, if it is the reply for only one. */
  only: string | undefined;
  ids: string[];
  instance: string | undefined;
  time: Millis | undefined;
  /** Packed, since all wait for the last. */
  jobs: Buffer;
}

export const isSavedReply = (head: string) =>
  isSavedList(head) ||
  (/^\s*\{/.test(head) && /"pes"\s*:\s*\[/.test(head) && /"indexWithin(Job|PE|Operator)"/.test(head));

const jobsOf = ({ jobs }: Saved): Job[] => JSON.parse(decompress(jobs).toString());

/** A reply of state has no time, and one of metrics has no names, so each borrows from the nearest of the other sort. */
export class SavedReplies implements Replies {
  #saved: Saved[] = [];
  #pages: Page[] = [];
  /** Of those that were given out, the latest of each job. */
  #states: Saved[] = [];
  readonly #previous = new Map<string, Snapshot>();

  add({ name, modified }: Omit<InputFile, 'bytes'>, text: string): void {
    const outer = parseJson(text, z.record(z.string(), z.unknown()));
    const reply = checked(WRAPPERS.map((wrapper) => outer[wrapper]).find(Boolean) ?? outer, z.looseObject({}));
    const { ofFile, ofFolder } = timesIn(name);
    // In a list, a job's PEs are a link.
    const isList = Array.isArray(reply.jobs) ? reply.jobs.some((job) => !Array.isArray(job?.pes)) : !('id' in reply);
    if (isList) return void this.#pages.push(pageOf(name, ofFile ?? ofFolder ?? modified, text, reply));
    const jobs = 'jobs' in reply ? checked(reply, JOBS_SNAPSHOT).jobs : [checked(reply, JOB_SNAPSHOT)];
    const refreshed = Number(outer.lastMetricsRefresh ?? outer.lastSnapshotRefresh) || undefined;
    const collected = jobs.flatMap(({ pes }) => pes.flatMap((pe) => pe.lastTimeRetrieved || []));
    const instance = jobs[0]?.instance;
    this.#saved.push({
      name,
      modified,
      isState: jobs.some(({ status }) => status),
      only: 'jobs' in reply ? undefined : jobs[0]!.id,
      ids: jobs.map(({ id }) => id),
      instance: instance ? idIn(instance) : undefined,
      time: refreshed ?? ofFile ?? maxBy(collected, (time) => time) ?? ofFolder,
      jobs: compress(JSON.stringify(jobs), 1),
    });
  }

  *finish(known: string | undefined, isLast = true): ReturnType<Replies['finish']> {
    const instance = [...this.#saved, ...this.#pages, ...this.#states].find((each) => each.instance)?.instance ?? known;
    if (!instance && !isLast && this.#saved.length < MOST_UNNAMED) return;
    yield* this.#listed(isLast);
    const dated = this.#saved.filter(({ time }) => time !== undefined);
    const placed = this.#saved.map((saved) => ({ ...saved, ...this.#placed(saved, dated) }));
    const states = [...this.#states, ...placed.filter(({ isState }) => isState)];
    const latest = new Map(states.toSorted((a, b) => (a.time ?? 0) - (b.time ?? 0)).map((each) => [each.only, each]));
    [this.#saved, this.#states] = [[], [...latest.values()]];
    const previous = this.#previous;
    for (const saved of placed.sort((a, b) => (a.time ?? 0) - (b.time ?? 0))) {
      const { name: file, time, isState, only, remarks } = saved;
      try {
        if (time === undefined) throw new ShapeError('it has no time. Save it as a file with the time in its name');
        const nearest = (id: string) =>
          maxBy(
            states.filter(({ ids }) => ids.includes(id)),
            (state) => -Math.abs((state.time ?? 0) - time),
          ) ?? [];
        const replies = isState
          ? { state: jobsOf(saved) }
          : { metrics: jobsOf(saved), names: [...new Set(saved.ids.flatMap(nearest))].flatMap(jobsOf) };
        const series = `${isState} ${only}`;
        const snapshot = jobsSnapshot(saved.instance ?? instance ?? UNNAMED, time, replies, previous.get(series));
        previous.set(series, snapshot);
        if (only !== undefined) snapshot.scope.within = { id: [only] };
        if (!instance)
          remarks.push('Replies of metrics name no instance, job or host. Import a job’s snapshot with them.');
        yield { snapshot, remark: remarks, file, line: null };
      } catch (error) {
        yield { problem: messageOf(error), file, line: null };
      }
    }
  }

  *#listed(isLast: boolean): ReturnType<Replies['finish']> {
    const captures = capturesAmong(this.#pages);
    // More pages of the newest may be on their way.
    const isOpen = !isLast && Math.abs(Date.now() - (captures.at(-1)?.at(-1)?.time ?? 0)) <= SAVED_TOGETHER;
    this.#pages = isOpen ? captures.pop()! : [];
    for (const pages of captures) {
      const { file, time, instance = UNNAMED } = pages.find(({ lists }) => lists.pes) ?? pages[0]!;
      try {
        const { isPart, ...replies } = stateIn(pages);
        const snapshot = jobsSnapshot(instance, time, replies, this.#previous.get('lists'));
        this.#previous.set('lists', snapshot);
        const ids = replies.state.map(({ id }) => id);
        if (isPart) snapshot.scope.within = { id: ids };
        const jobs = compress(JSON.stringify(replies.state), 1);
        this.#states.push({ name: file, isState: true, only: undefined, ids, instance, time, jobs });
        yield { snapshot, remark: this.#saved.some(({ isState }) => !isState) ? [] : NO_METRICS, file, line: null };
      } catch (error) {
        yield { problem: messageOf(error), file, line: null };
      }
    }
  }

  #placed({ time, modified }: Saved, dated: Saved[]): { time: Millis | undefined; remarks: string[] } {
    if (time !== undefined || modified === undefined) return { time, remarks: [] };
    const apart = (other: Saved) => Math.abs((other.modified ?? Infinity) - modified);
    const beside = maxBy(dated, (other) => -apart(other));
    const lead = 'A job’s snapshot has no time of its own, so it got';
    return beside && apart(beside) <= MINUTE
      ? { time: beside.time, remarks: [`${lead} that of the metrics that were saved with it.`] }
      : { time: modified, remarks: [`${lead} the time when its file was last changed.`] };
  }
}
