import type { Evidence } from '../../../model/incidents.ts';
import { formatRate } from '../../../text/numbers.ts';
import { clockTime, duration } from '../../../text/time.ts';
import type { FlowHabit } from '../../habits/habits.ts';
import { areRegular } from '../../habits/lengths.ts';
import type { Meter } from '../../signals/meter.ts';
import { corroboration, FACTORS, rateEvidence, readingEvidence } from '../evidence.ts';
import type { Diagnosis } from '../finding.ts';
import type { Dip } from './dips.ts';
import { type Emitter, rootOf } from './emitters.ts';

const CUSTOM_METRIC = corroboration('A custom metric changed at the same time.');
const OUTSIDE = 'The system that it reads from is outside the captures.';
/** Milliseconds of processor time in a second, from which a process is not just waiting for input. */
const BUSY = 300;

export const isBusy = (cpu: Meter, atLeast: number) => (cpu.rate ?? 0) >= Math.max(BUSY, atLeast);

export function diagnoseSilence(emitter: Emitter, signs: Evidence[], { pauses }: FlowHabit): Diagnosis {
  const { tracked, node, output, input } = emitter;
  const frozen = { name: output.field, value: output.count ?? 0, changedAt: Number.NaN };
  const evidence = [
    ...rateEvidence(tracked, output),
    ...readingEvidence(tracked, null, frozen, `unchanged since ${clockTime(output.movedAt!)} UTC`),
  ];
  const rhythm = output.isIntermittent ? pauses?.lengths : undefined;
  const habit = areRegular(rhythm)
    ? `it had been sending about every ${duration(rhythm!.mean)}`
    : rhythm && `its longest pause had been about ${duration(rhythm.longest)}`;
  const before = corroboration(habit ? 'It has never paused for so long.' : 'It had been sending steadily.');
  const factors = [FACTORS.inferred, output.usual === null ? FACTORS.noBaseline : before];
  const common = { ...rootOf(emitter), detail: habit };
  if (input) {
    const arriving = rateEvidence(tracked, input, 'input still arrives');
    return {
      ...common,
      kind: 'filter-discards',
      headline: habit ? 'stopped sending while its input went on' : 'began to discard all its input',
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
    detail: sign ? `${sign.field} went ${sign.before === null ? '' : `from ${sign.before} `}to ${sign.after}` : habit,
    evidence: [...signs, ...evidence],
    factors: sign ? [...factors, CUSTOM_METRIC] : factors,
    notCaptured: [unfed ? 'Its senders are in no capture: they were cancelled earlier, or are hidden.' : OUTSIDE],
  };
}

export function diagnoseDip(emitter: Emitter, dip: Dip): Diagnosis {
  const { usual, level, limit, within, usualCpu, knowsWeekday } = dip;
  const { tracked, node, output, input } = emitter;
  const common = { ...rootOf(emitter), factors: [FACTORS.inferred, corroboration('It has never run so low.')] };
  if (input) {
    const percent = (share: number) => `${Number((100 * share).toPrecision(2))}%`;
    return {
      ...common,
      kind: 'filter-discards',
      headline: 'began to discard most of its input',
      detail: `what it sent fell from ${percent(usual)} to ${percent(level)} of what it took in`,
      evidence: [...rateEvidence(tracked, output), ...rateEvidence(tracked, input, 'input still arrives')],
    };
  }
  // Victims and tolls go by the meter's usual rate, which holds unless it has followed a slow fall.
  const before = formatRate(within === 0 && (output.usual ?? 0) > limit ? output.usual! : usual);
  const evidence = rateEvidence(tracked, output).map((each) => ({ ...each, before }));
  const after = output.rate ? evidence[0]!.after : formatRate(level);
  const fell =
    knowsWeekday === undefined
      ? `its rate fell from ${before} to ${after}`
      : `it sent ${after}, against ${before} or more at this hour on other days`;
  const cpu = node.cpu;
  if (!isBusy(cpu, usualCpu ?? 0))
    return {
      ...common,
      kind: 'source-slowed',
      headline: 'began to send far less',
      detail: fell,
      evidence,
      notCaptured: [OUTSIDE],
    };
  return {
    ...common,
    kind: 'slow',
    headline: 'slowed down',
    detail: `${fell}, though it works no less, so it is its own bottleneck`,
    evidence: [...evidence, ...rateEvidence(node, cpu, 'milliseconds of processor time')],
  };
}
