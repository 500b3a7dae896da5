import * as z from 'zod';
import { type Millis, SECOND } from '../../../shared/text/time.ts';
import { checked, ShapeError } from '../../transport/json.ts';
import type { JobReplies } from './rest-capture.ts';
import { idIn, type Job, LISTED } from './rest-replies.ts';

/** Some servers escape the slashes in JSON. */
const INSTANCE_IN_LINK = /streams\\?\/(?:rest|v1)\\?\/instances\\?\/([^\\/"?]+)/;
const NO_LINKS = { metrics: true, inputPorts: true, outputPorts: true } as const;
const LISTS = z.object({
  jobs: z.array(LISTED.job).optional(),
  pes: z.array(LISTED.pe.omit(NO_LINKS)).optional(),
  operators: z.array(LISTED.operator.omit(NO_LINKS)).optional(),
  connections: z.array(LISTED.peConnection).optional(),
});
type Lists = z.infer<typeof LISTS>;
const NAMES = LISTS.keyof().options;

/** The lists of one capture are saved within this of each other. */
export const SAVED_TOGETHER = 30 * SECOND;

/** One page of the jobs, PEs, operators or PE connections of an instance or of a job. */
export interface Page {
  file: string;
  time: Millis;
  instance: string | undefined;
  /** The same for the same page of a later capture. */
  key: string;
  /** Of all the list's pages. */
  total: number | undefined;
  lists: Lists;
}

export const isSavedList = (head: string) =>
  /^\s*\{/.test(head) &&
  /"(jobs|pes|operators|connections)"\s*:\s*\[/.test(head) &&
  (INSTANCE_IN_LINK.test(head) || /"applicationName".*"submitTime"|"submitTime".*"applicationName"/s.test(head));

export function pageOf(file: string, time: Millis | undefined, text: string, reply: Record<string, unknown>): Page {
  if (time === undefined) throw new ShapeError('it has no time. Save it as a file with the time in its name');
  const lists = checked(reply, LISTS);
  const name = NAMES.find((each) => lists[each]);
  const [first] = lists[name ?? 'jobs'] ?? [];
  const instance = INSTANCE_IN_LINK.exec(text)?.[1];
  return {
    file,
    time,
    instance: instance && idIn(`/${instance}`),
    key: name === 'jobs' && reply.total === lists.jobs!.length ? name : `${name} ${first && idOf(first)}`,
    total: typeof reply.total === 'number' ? reply.total : undefined,
    lists,
  };
}

const idOf = (item: { id: string } | { name: string; pe: string }) =>
  'id' in item ? item.id : `${item.pe} ${item.name}`;

/** The pages of each capture. One ends where a page comes again, or after a pause. */
export function capturesAmong(pages: Page[]): Page[][] {
  const captures: Page[][] = [];
  for (const page of pages.toSorted((a, b) => a.time - b.time)) {
    const last = captures.at(-1);
    if (last && page.time - last.at(-1)!.time <= SAVED_TOGETHER && last.every(({ key }) => key !== page.key))
      last.push(page);
    else captures.push([page]);
  }
  return captures;
}

/** A list that lacks a page would make what is on it seem gone, so it counts as not read. */
function whole<Name extends keyof Lists>(pages: Page[], name: Name): Lists[Name] {
  const own = pages.filter(({ lists }) => lists[name]);
  const items = own.flatMap(({ lists }): unknown[] => lists[name]!);
  return own.length > 0 && own.every(({ total = 0 }) => items.length >= total) ? (items as Lists[Name]) : undefined;
}

/** The state of the jobs whose PEs are listed. `isPart` if there are others. */
export function stateIn(pages: Page[]): JobReplies & { state: Job[]; isPart: boolean } {
  const [jobs, pes] = [whole(pages, 'jobs'), whole(pages, 'pes')];
  if (!jobs || !pes) throw new ShapeError(`no whole list of ${jobs ? 'PEs' : 'jobs'} was saved with it`);
  const [operators, connections] = [whole(pages, 'operators'), whole(pages, 'connections')];
  const pesOf = Map.groupBy(pes, ({ job }) => idIn(job));
  const operatorsOf = Map.groupBy(operators ?? [], ({ pe }) => idIn(pe));
  const inputsOf = Map.groupBy(connections ?? [], ({ target }) => idIn(target.pe));
  const outputsOf = Map.groupBy(connections ?? [], ({ source }) => idIn(source.pe));
  const ports = (links: string[] = []) =>
    connections &&
    [...new Set(links.map((link) => Number(idIn(link))))]
      .sort((a, b) => a - b)
      .map((indexWithinPE) => ({ indexWithinPE }));
  const state = jobs
    .filter(({ id }) => pesOf.has(id))
    .map((job) => ({
      ...job,
      pes: pesOf.get(job.id)!.map((pe) => ({
        ...pe,
        resource: pe.resource ?? pe.resourceAllocation,
        operators: operatorsOf.get(pe.id),
        inputPorts: ports(inputsOf.get(pe.id)?.map(({ target }) => target.inputPort)),
        outputPorts: ports(outputsOf.get(pe.id)?.map(({ source }) => source.outputPort)),
      })),
    }));
  return { state, connections, isPart: state.length < jobs.length };
}
