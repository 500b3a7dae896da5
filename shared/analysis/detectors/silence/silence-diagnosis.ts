import type { Evidence } from '../../../model/incidents.ts';
import { clockTime } from '../../../text/time.ts';
import { Link, type Node, Step, type Tracked } from '../../signals/graph.ts';
import type { Meter } from '../../signals/meter.ts';
import { corroboration, FACTORS, rateEvidence, readingEvidence } from '../evidence.ts';
import { type Diagnosis, named, placeOf } from '../finding.ts';

/** Something that should keep sending: a source, a step that passes input on, or a link behind a filter. */
export interface Emitter {
  tracked: Tracked;
  node: Node;
  output: Meter;
  /** Null for a source. */
  input: Meter | null;
}

export const CUSTOM_METRIC = corroboration('A custom metric changed at the same time.');

export function diagnoseSilence({ tracked, node, output, input }: Emitter, signs: Evidence[]): Diagnosis {
  const frozen = { name: output.field, value: output.count ?? 0, changedAt: Number.NaN };
  const evidence = [
    ...rateEvidence(tracked, output),
    ...readingEvidence(tracked, null, frozen, `unchanged since ${clockTime(output.movedAt!)} UTC`),
  ];
  const factors = [
    FACTORS.inferred,
    ...(output.usual === null ? [FACTORS.noBaseline] : [corroboration('It had been sending steadily.')]),
  ];
  const isWholeNode = tracked instanceof Step && node.steps.length === 1;
  const common = {
    root: named(isWholeNode ? node : tracked),
    origins: [named(tracked instanceof Link ? tracked : node)],
    place: placeOf(node),
  };
  if (input) {
    const arriving = rateEvidence(tracked, input, 'input still arrives');
    return {
      ...common,
      kind: 'filter-discards',
      headline: 'began to discard all its input',
      evidence: [...evidence, ...arriving],
      factors,
    };
  }
  // It has inputs, though nothing in sight feeds them.
  const unfed = tracked === node && node.hasInputs;
  const [sign] = signs;
  return {
    ...common,
    kind: 'source-silent',
    headline: unfed ? 'stopped receiving input' : 'went silent',
    detail: sign && `${sign.field} went ${sign.before === null ? '' : `from ${sign.before} `}to ${sign.after}`,
    evidence: [...signs, ...evidence],
    factors: sign ? [...factors, CUSTOM_METRIC] : factors,
    notCaptured: [
      unfed
        ? 'Its senders are in no capture: they were cancelled earlier, or are hidden.'
        : 'The system that it reads from is outside the captures.',
    ],
  };
}
