import type { EntityState } from '../../../shared/model/world.ts';
import type { Branch } from '../tree.ts';
import { Pipeline, statusOfState } from './pipeline.ts';
import { labelOf, type Stage } from './stages.ts';

/** An id is the title without its spaces, and a UUID. */
const UUID_AT_END = /_?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/;

export function pipelineBranch(pipeline: Pipeline): Branch {
  const { id, title, status, measured, scrub } = pipeline;
  const lastRecord = measured?.measures.lastRecord;
  return {
    kind: 'pipeline',
    key: id,
    attributes: {
      name: scrub(title || id.replace(UUID_AT_END, '') || id),
      pipelineId: id,
      state: status,
      ...pipeline.attributes,
    },
    metrics: measured && {
      ...measured.measures.pipeline,
      timeSinceLastRecord: lastRecord && Math.max(0, measured.clock - lastRecord),
    },
    collected: measured?.at,
    children: [...pipeline.stages.map((stage) => stageBranch(pipeline, stage)), ...extrasOf(pipeline, '')],
  };
}

function stageBranch(pipeline: Pipeline, stage: Stage): Branch {
  const { key, type, stageName, library, onRecordError, outputs } = stage;
  const { measured } = pipeline;
  const own = measured?.measures.stages.get(key);
  const state = stateOf(pipeline, key);
  const links = outputs.flatMap((lane) =>
    pipeline.stages
      .filter(({ inputs }) => inputs.includes(lane))
      .map(({ key: target }) => ({
        kind: 'lane',
        key: target,
        attributes: { target, lane },
        metrics: { outputRecords: own?.lanes.get(lane) },
      })),
  );
  const held = measured?.measures.working.filter((runner) => runner.stage === key && state !== 'STOPPED') ?? [];
  return {
    kind: 'stage',
    key,
    attributes: {
      name: pipeline.scrub(labelOf(stage)),
      state,
      type,
      stageName,
      library,
      onRecordError,
      lanes: outputs.join(' ') || undefined,
    },
    metrics: own && {
      ...own.metrics,
      // An origin counts its input as 0, which would read as a standstill.
      ...(type === 'SOURCE' && { inputRecords: undefined }),
      timeInCurrentStage: Math.max(...held.map(({ since }) => Math.max(0, measured!.clock - since))),
    },
    collected: own && measured!.at,
    children: [...links, ...extrasOf(pipeline, key)],
  };
}

/** A stage has no status of its own. */
function stateOf({ status, culprit }: Pipeline, key: string): string | undefined {
  if (!statusOfState(status)) return undefined;
  if (key === culprit) return 'FAILED';
  return status === 'RUNNING' || status === 'FINISHED' ? status : 'STOPPED';
}

const extrasOf = ({ extras }: Pipeline, stage: string) => [...(extras.get(stage)?.values() ?? [])];

/** The reverse, without metrics: a pipeline as a trace last showed it. */
export function restoredPipeline({ key: id, attributes, children, measured }: EntityState): Pipeline {
  const pipeline = new Pipeline(id);
  const { name, state, pipelineId: _, ...others } = attributes;
  const stages = children.filter(({ kind }) => kind === 'stage');
  const links = stages.flatMap((stage) => stage.children).filter(({ kind }) => kind === 'lane');
  Object.assign(pipeline, { title: name, status: state, attributes: others, lastSeen: measured?.time ?? 0 });
  pipeline.stages = stages.map(({ key, attributes: { name, type, stageName, library, onRecordError, lanes } }) => {
    const inputs = links.filter((link) => link.key === key).map((link) => link.attributes.lane!);
    return { key, label: name, type, stageName, library, onRecordError, inputs, outputs: lanes?.split(' ') ?? [] };
  });
  pipeline.culprit = stages.find((stage) => stage.attributes.state === 'FAILED')?.key;
  for (const [owner, held] of [['', children] as const, ...stages.map((stage) => [stage.key, stage.children] as const)])
    for (const { kind, key, attributes } of held)
      if (kind !== 'stage' && kind !== 'lane') pipeline.attach(owner, { kind, key, attributes });
  return pipeline;
}
