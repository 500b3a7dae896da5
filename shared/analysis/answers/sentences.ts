import type { IncidentRecord, Victim } from '../../model/incident-record.ts';
import type { Effect, Losses } from '../../model/incidents.ts';
import { estimatedLength, HARDLY_BEHIND, type Lag } from '../../model/lag.ts';
import { kindWithRole, type Role, type Vocabulary } from '../../model/vocabulary.ts';
import { counted, formatCount } from '../../text/numbers.ts';
import { list } from '../../text/strings.ts';
import { clockTime, DAY, dateAndTime, MINUTE, SECOND } from '../../text/time.ts';
import { mainSymptom, type Wording } from './lookup.ts';

const LINK_KINDS = ['link-broken', 'link-never-connected', 'link-flapping', 'network', 'unseen-receiver'];
/** Of these, "between" two times would be read as how long they lasted. */
const LASTING_KINDS = [
  'slow',
  'surge',
  'hot-channel',
  'host-overloaded',
  'memory-starved',
  'saturated',
  'source-slowed',
];
const ABOUT = 2 * MINUTE;

const OUTCOMES: Record<Effect, string> = {
  down: 'went down',
  failed: 'failed',
  blocked: 'could not send',
  backpressured: 'became backpressured',
  dropping: 'shed input',
  starved: 'starved',
  offline: 'went offline',
  unwritable: 'refused writes',
  'under-replicated': 'became under-replicated',
  waiting: 'waited for event time',
  unsaved: 'could not checkpoint',
  reporting: 'reported it',
  losing: 'lost a receiver',
};

/** "Enrich (PE 12) crashed between 14:02:30 and 14:02:40". */
export function whatHappened(
  { vocabulary, zone }: Wording,
  record: IncidentRecord,
  name = record.root.name,
  headline = record.headline,
): string {
  const { kind, detail, quote = '' } = record;
  const when =
    kind === 'link-never-connected' || kind === 'standing-limit' ? '' : ` ${onsetOf(record, headline, zone)}`;
  const isOwn = headline === record.headline;
  const lead = LINK_KINDS.includes(kind) && isOwn ? `The ${kindWithRole(vocabulary, 'link').noun} ` : '';
  return `${lead}${name} ${headline}${when}${detail && isOwn ? ` (${detail})` : ''}${isOwn ? quote : ''}`;
}

function onsetOf({ earliest, latest, start, end, kind }: IncidentRecord, headline: string, zone?: string): string {
  // Where one end needs its date, so does the other.
  const isLong = Math.max(start, latest) - Math.min(start, earliest ?? latest) > DAY / 2;
  const at = (time: number) => (isLong ? dateAndTime(time, zone) : clockTime(time, zone));
  const isState = headline.startsWith('could not');
  const lead = !isState ? 'at' : end === null ? 'since' : 'from';
  if (earliest === null) return `${lead} some time before ${at(latest)}`;
  const between = `between ${at(earliest)} and ${at(latest)}`;
  if (!LASTING_KINDS.includes(kind)) return at(earliest) === at(latest) ? `at ${at(latest)}` : between;
  if (latest - earliest > ABOUT) return `${lead} some time ${between}`;
  return `${lead} about ${clockTime(latest, zone).slice(0, 5)}`;
}

/** "Parse (PE 11) could not send, 2 PEs became backpressured, and 4 PEs starved". */
export function whatFollowed(vocabulary: Vocabulary, victims: Victim[]): string {
  const nounOf = (role: Victim['role']) => kindWithRole(vocabulary, role ?? 'node').noun;
  const collections = new Map(victims.filter(({ role }) => role === 'collection').map((each) => [each.entity, each]));
  const told = victims.some(({ role }) => role === 'part')
    ? victims.filter(({ role }) => role !== 'collection')
    : victims;
  const byEffect = Map.groupBy(told, (victim) => mainSymptom(victim).effect);
  const subject = (those: Victim[]) => {
    const { name, role, group } = those[0]!;
    if (those.length === 1) return name;
    const many = counted(those.length, nounOf(role));
    if (role !== 'part' || !collections.has(group)) return many;
    const { size } = new Set(those.map((part) => part.group));
    return `${many} of ${size === 1 ? collections.get(group)!.name : counted(size, nounOf('collection'))}`;
  };
  return list(
    Object.entries(OUTCOMES).flatMap(([effect, outcome]) => {
      const those = byEffect.get(effect as Effect) ?? [];
      return those.length === 0 ? [] : `${subject(those)} ${outcome}`;
    }),
  );
}

/** "4 PEs", or "12 partitions, 2 topics, and 2 brokers". */
export function howMany(vocabulary: Vocabulary, victims: { role?: Role | null }[]): string {
  const byRole = [...Map.groupBy(victims, ({ role }) => role ?? 'node')];
  const counts = byRole.map(([role, { length }]) => counted(length, kindWithRole(vocabulary, role).noun));
  return list(counts) || counted(0, kindWithRole(vocabulary, 'node').noun);
}

export function outcomeOf(effect: Effect): string {
  return OUTCOMES[effect];
}

/** "Parse (PE 11) could not send and Score (PE 13) starved". */
export function whatBefell(victims: { name: string; effect: Effect }[]): string {
  const byEffect = [...Map.groupBy(victims, ({ effect }) => effect)];
  return list(byEffect.map(([effect, those]) => `${list(those.map(({ name }) => name))} ${OUTCOMES[effect]}`));
}

const about = (count: number, digits = 2) => `about ${formatCount(Number(count.toPrecision(digits)))}`;

/** "1,200 tuples were dropped and about 40,000 arrived late", or nothing. */
export function whatItCost({ items }: Vocabulary, { dropped, lost, delayed, owed }: Losses): string {
  const parts = [
    [dropped && formatCount(dropped), 'were dropped'],
    [lost && about(lost), 'never came (lost, or never produced)'],
    [delayed && about(delayed), 'arrived late'],
    [owed && about(owed), 'are still owed'],
  ].filter(([amount]) => amount);
  return list(parts.map(([amount, fate], index) => `${amount} ${index === 0 ? `${items} ` : ''}${fate}`));
}

export const amountBehind = ({ behind, basis }: Lag) =>
  `${behind === 0 ? 'not' : basis === 'observed' ? formatCount(behind) : about(behind, 3)} behind`;

/** "298,000 behind, about 100 s of input, caught up around 14:12". */
export function howFarBehind(lag: Lag, zone?: string): string {
  const { behind, seconds, caughtUp, eta } = lag;
  if (behind === 0) return amountBehind(lag);
  const length =
    seconds === null ? [] : seconds < 1 ? 'under 1 s of input' : `about ${estimatedLength(seconds * SECOND)} of input`;
  const ending =
    caughtUp !== null
      ? `caught up by ${clockTime(caughtUp, zone)}`
      : eta !== null
        ? `should catch up around ${clockTime(eta + MINUTE - 1, zone).slice(0, 5)}`
        : (seconds ?? Infinity) < HARDLY_BEHIND
          ? []
          : 'not catching up';
  return [amountBehind(lag), length, ending].flat().join(', ');
}

export function sentence(...clauses: string[]): string {
  return `${clauses.filter(Boolean).join('; ')}.`;
}
