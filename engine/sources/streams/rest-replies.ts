import * as z from 'zod';

// Only the fields that are named here are kept, so a job's submission parameters go no further than the parser.

const text = z.string().nullish();
const number = z.number().nullish();
const id = z.union([z.string(), z.number()]).transform(String);
const listOf = <Item extends z.ZodType>(item: Item) => z.array(item).nullish();

const METRIC = z.object({ name: z.string(), value: number, metricType: text, lastTimeRetrieved: number });
const metrics = listOf(METRIC);
export const METRICS = z.object({ metrics: z.array(METRIC) });

const OPERATOR_PORT = { indexWithinOperator: z.number(), name: text, streamName: text };
const OPERATOR = { name: z.string(), logicalName: text, operatorKind: text };
const CONNECTION = { id, status: text, required: z.boolean().nullish() };
const PE = {
  id,
  status: text,
  statusReason: text,
  health: text,
  processId: id.nullish(),
  launchCount: number,
  requiredConnections: text,
  optionalConnections: text,
  resource: text,
};
const JOB = { id, name: text, applicationName: text, status: text, health: text, submitTime: number, startedBy: text };

const operatorPorts = listOf(z.object({ ...OPERATOR_PORT, metrics }));
const pePorts = listOf(
  z.object({ indexWithinPE: z.number(), metrics, connections: listOf(z.object({ ...CONNECTION, metrics })) }),
);

/** A job as the bulk resources and JMX give it: its state, or its metrics. */
export const JOB_SNAPSHOT = z.object({
  ...JOB,
  instance: text,
  pes: z.array(
    z.object({
      ...PE,
      lastTimeRetrieved: number,
      metrics,
      operators: listOf(z.object({ ...OPERATOR, metrics, inputPorts: operatorPorts, outputPorts: operatorPorts })),
      inputPorts: pePorts,
      outputPorts: pePorts,
    }),
  ),
});
export const JOBS_SNAPSHOT = z.object({ jobs: z.array(JOB_SNAPSHOT) });

export type Job = z.infer<typeof JOB_SNAPSHOT>;
export type Pe = Job['pes'][number];
export type Metric = z.infer<typeof METRIC>;

// In all other resources, a relation is a URL.
const link = z.string();
const parts = { metrics: link, inputPorts: link, outputPorts: link };

export const ROOT = z.object({ resources: z.array(z.object({ name: z.string(), resource: link })) });
export const INSTANCE = z.object({
  id,
  self: text,
  status: text,
  jobs: link,
  pes: link,
  operators: text,
  jobsSnapshot: text,
  jobsMetricsSnapshot: text,
  peConnections: link,
  operatorConnections: text,
  resourceAllocations: text,
  activeServices: text,
});
export type Instance = z.infer<typeof INSTANCE>;

export const LISTED = {
  job: z.object(JOB),
  pe: z.object({ ...PE, ...parts, job: link, resourceAllocation: text }),
  operator: z.object({ ...OPERATOR, ...parts, pe: link }),
  operatorPort: z.object({ ...OPERATOR_PORT, metrics: link }),
  pePort: z.object({ indexWithinPE: z.number(), metrics: link }),
  peConnection: z.object({
    ...CONNECTION,
    metrics: text,
    source: z.object({ pe: link, outputPort: link }),
    target: z.object({ pe: link, inputPort: link }),
  }),
  operatorConnection: z.object({
    source: z.object({ job: link, operator: link }),
    target: z.object({ job: link, operator: link }),
  }),
  allocation: z.object({ status: text, schedulerStatus: text, resource: link }),
  service: z.object({ type: z.string(), status: text, resource: text }),
};
export type PeConnection = z.infer<typeof LISTED.peConnection>;

export const RESOURCE = z.object({ id, metrics: text });
export const LOG_LINKS = z.object({ applicationTrace: text, consoleLog: text });

/** The id that a link ends in. Anything but a link is an id already. */
export function idIn(link: string): string {
  if (!/^(https?:)?\//.test(link)) return link;
  const last = link.split('?')[0]!.split('/').findLast(Boolean) ?? '';
  try {
    return decodeURIComponent(last);
  } catch {
    return last;
  }
}
