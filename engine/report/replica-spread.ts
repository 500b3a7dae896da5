import { harmed, mainSymptom } from '../../shared/analysis/answers/lookup.ts';
import { outcomeOf } from '../../shared/analysis/answers/sentences.ts';
import type { IncidentRecord, Victim } from '../../shared/model/incident-record.ts';
import { kindWithRole, type Role, type Vocabulary } from '../../shared/model/vocabulary.ts';
import { counted } from '../../shared/text/numbers.ts';
import type { Arrow, Box } from './spread.ts';

/** Of each sort. The others are counted. */
const MOST_NAMED = 6;

/** A cause among peers: on one side the nodes that miss it, and on the other the collections that it hit. */
export function replicaSpreadOf(vocabulary: Vocabulary, record: IncidentRecord): { boxes: Box[]; arrows: Arrow[] } {
  const nounOf = (role: Role) => kindWithRole(vocabulary, role).noun;
  const { node = [], collection = [], part = [] } = Object.groupBy(harmed(record), ({ role }) => role ?? 'node');
  const boxesOf = (victims: Victim[], role: Role, box: (victim: Victim) => Omit<Box, 'title'>): Box[] => {
    const more = victims.length - MOST_NAMED;
    const named = victims.slice(0, MOST_NAMED).map((victim) => ({ title: victim.name, ...box(victim) }));
    return more > 0 ? [...named, { title: counted(more, `more ${nounOf(role)}`), detail: '', look: 'rest' }] : named;
  };
  const cause: Box = { title: record.root.name, detail: 'the cause', look: 'cause' };
  const leaders = boxesOf(node, 'node', () => ({ detail: outcomeOf('reporting'), look: 'victim' }));
  const gravestFirst = collection.toSorted((a, b) => mainSymptom(b).loss - mainSymptom(a).loss);
  const collections = boxesOf(gravestFirst, 'collection', (victim) => {
    const { effect } = mainSymptom(victim);
    const { length } = part.filter((each) => each.group === victim.entity && mainSymptom(each).effect === effect);
    return { detail: `${counted(length, nounOf('part'))} ${effect}`, look: effect === 'offline' ? 'down' : 'victim' };
  });
  return {
    boxes: [cause, ...leaders, ...collections],
    arrows: [
      ...leaders.map((from): Arrow => ({ from, to: cause, look: 'flow' })),
      ...collections.map((to): Arrow => ({ from: cause, to, look: 'placed' })),
    ],
  };
}
