import { EyeOff } from 'lucide-react';
import { Children, createElement, useEffect } from 'react';
import type { NotObserved, WithCoverage } from '../../../shared/model/coverage.ts';
import type { Evidence, Losses } from '../../../shared/model/incidents.ts';
import type { EntityId } from '../../../shared/model/snapshot.ts';
import { atRest } from '../../session/navigation.ts';
import { ask, type Question, showEvidence } from '../../session/questions.ts';
import { pointingAt, updateSession, useSession, useTrace } from '../../session/session.ts';
import { clockTime } from '../../session/times.ts';
import { compact, exact } from '../../ui/format.ts';
import { Button } from '../../ui/inputs.tsx';
import { Change } from '../../ui/sections.tsx';
import { StackTrace } from '../../widgets/StackTrace.tsx';

/** That a cause is gone is the evidence, and no lack of it. */
export function lackIn({ notObserved }: WithCoverage<object>, isCause: boolean): NotObserved | null {
  return isCause && notObserved?.reason === 'absent' ? null : notObserved;
}

/** An answer stays while the cursor moves, and says so. One with nothing to lose follows the cursor instead. */
export function AskedAt({ question, follows, observed }: { question: Question; follows: boolean; observed: boolean }) {
  const askedAt = useSession((state) => state.askedAt);
  const time = useSession(({ cursor }) => cursor.time);
  useEffect(() => {
    if (!follows || askedAt === time) return;
    let wanted = true;
    // The cursor may still be on its way to the time that was asked about.
    void atRest().then(() => wanted && updateSession(({ cursor }) => ({ askedAt: cursor.time })));
    return () => {
      wanted = false;
    };
  }, [follows, askedAt, time]);
  return (
    <p className="asked-at row muted number">
      <span className="spacer">As of {clockTime(askedAt)}</span>
      {!observed && (
        <span className="tag">
          <EyeOff size={11} /> not observed
        </span>
      )}
      {askedAt !== time && !follows && (
        <Button label={`Ask at ${clockTime(time)}`} className="link" onClick={() => ask(question)} />
      )}
    </p>
  );
}

export function HopNumber({ hop, time }: { hop: number; time: number }) {
  const reached = useSession(({ cursor }) => cursor.time >= time);
  return (
    <span className="hop-number" data-hop={hop} data-reached={reached}>
      {hop > 0 && hop}
    </span>
  );
}

/** A long name in camel case wraps between its words. */
const breakable = (name: string) =>
  Children.toArray(name.split(/(?<=[a-z]{2})(?=[A-Z])/).map((word) => [word, createElement('wbr')]));

/** Evidence about something other than `about` says what it is about. */
export function EvidenceList({ evidence, about }: { evidence: Evidence[]; about: EntityId }) {
  const cursorTime = useSession(({ cursor }) => cursor.time);
  if (evidence.length === 0) return null;
  return (
    <ul className="evidence" aria-label="Evidence">
      {evidence.map(({ entity, name, field, before, after, time, basis, note, stackTrace }) => (
        <li key={`${entity} ${field} ${time} ${after}`}>
          <button
            type="button"
            className="pickable"
            title={`${name}\nGo to ${clockTime(time)}`}
            aria-current={time === cursorTime}
            {...pointingAt(entity)}
            onClick={() => showEvidence(entity, time)}
          >
            <span className="evidence-time">
              <small data-basis={basis}>{basis}</small> <time>{clockTime(time)}</time>
            </span>
            <span className="muted">{breakable(field)}</span> <Change before={before} after={after} />
            <small>{[entity !== about && name, note].filter(Boolean).join(' · ')}</small>
          </button>
          {stackTrace && <StackTrace text={stackTrace} />}
        </li>
      ))}
    </ul>
  );
}

const LOSSES: { part: keyof Losses; name: string; meaning: string; unknown: string }[] = [
  {
    part: 'dropped',
    name: 'dropped',
    meaning: 'Counted by the system.',
    unknown: 'The captures hold no count of them.',
  },
  {
    part: 'lost',
    name: 'never came',
    meaning:
      'Estimated: sent where no one received, or missed and never made up. They are lost, unless the source produced less while it waited.',
    unknown: 'There is no earlier rate to tell from, or it is too early to say what will be made up.',
  },
  {
    part: 'delayed',
    name: 'arrived late',
    meaning: 'Estimated: held back, and made up since.',
    unknown: 'There is no earlier rate to tell from, or it was too brief to measure.',
  },
  {
    part: 'owed',
    name: 'still owed',
    meaning: 'Estimated: held back, and not made up yet.',
    unknown: 'There is no earlier rate to tell from.',
  },
];

function lossCount(part: keyof Losses, count: number): string {
  return part === 'dropped' || count === 0 ? exact(count) : `≈ ${compact(Number(count.toPrecision(2)))}`;
}

export function LossFigures({ toll }: { toll: Losses }) {
  const { items } = useTrace().vocabulary;
  return (
    <dl className="figures losses" aria-label={`Lost and delayed ${items}`}>
      {LOSSES.map(({ part, name, meaning, unknown }) => (
        <div key={part} title={toll[part] === null ? unknown : meaning}>
          <dt>{part === 'dropped' ? `${items} ${name}` : name}</dt>
          <dd data-none={!toll[part]}>{toll[part] === null ? 'unknown' : lossCount(part, toll[part])}</dd>
        </div>
      ))}
    </dl>
  );
}

/** "120 dropped · ≈ 4.1k arrived late". */
export function lossInWords(toll: Losses, parts: (keyof Losses)[]): string {
  return LOSSES.flatMap(({ part, name }) =>
    toll[part] && parts.includes(part) ? `${lossCount(part, toll[part])} ${name}` : [],
  ).join(' · ');
}
