import type { Factor, IncidentRecord } from '../../model/incident-record.ts';
import type { Incident } from '../../model/incidents.ts';
import { sum } from '../../text/numbers.ts';
import { harmed, type Wording } from './lookup.ts';
import { sentence, whatFollowed, whatHappened } from './sentences.ts';

export function factorsOf({ factors, alternatives, confirmed }: IncidentRecord): Factor[] {
  return [
    ...factors,
    ...(alternatives.length > 0 ? [{ reason: 'The captures allow another reading.', weight: -0.15 }] : []),
    ...(confirmed ? [] : [{ reason: 'The trace ends before it has outlasted a harmless pause.', weight: -0.3 }]),
  ];
}

export function confidenceOf(factors: Factor[]): number {
  return Math.min(0.99, Math.max(0.05, Math.round(sum(factors, ({ weight }) => weight) * 100) / 100));
}

export function toIncident(wording: Wording, record: IncidentRecord): Incident {
  const { id, start, end, stage, outcome, root, kind, headline, severity, groups, affects, toll } = record;
  const victims = harmed(record);
  const summary = sentence(whatHappened(wording, record), whatFollowed(wording.vocabulary, victims));
  const parts = victims.filter(({ role }) => role === 'part').length;
  const confidence = confidenceOf(factorsOf(record));
  return {
    id,
    start,
    end,
    stage,
    outcome,
    root: { ...root, kind, headline, summary },
    severity,
    confidence,
    groups,
    ...(parts > 0 ? { victims: parts, victimRole: 'part' } : { victims: victims.length }),
    affects,
    toll,
  };
}
