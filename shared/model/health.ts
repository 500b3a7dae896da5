import type { Condition } from './events.ts';
import type { SceneEntity } from './scene.ts';
import { own, roleOf, type Status, statusOf, type Vocabulary } from './vocabulary.ts';

export type Level = 'ok' | 'warning' | 'error';

/** The one thing most worth knowing about an entity. `broken` is a link that was up and is not. */
export type Sign = Status | Condition | 'broken' | 'absent';

export interface Health {
  level: Level;
  sign: Sign;
  /** The system's own word for the state, or the condition. Empty when the entity has neither. */
  label: string;
}

export const LEVELS: Record<Sign, Level> = {
  absent: 'ok',
  up: 'ok',
  new: 'ok',
  finished: 'ok',
  starting: 'warning',
  degraded: 'warning',
  congested: 'warning',
  stalled: 'warning',
  slowed: 'warning',
  backlogged: 'warning',
  saturated: 'warning',
  dropping: 'warning',
  broken: 'error',
  stopped: 'error',
  failed: 'error',
  unknown: 'error',
};

/** An end of data explains a standstill, so it comes first; then the most harmful. */
const CONDITIONS_BY_WEIGHT: Condition[] = [
  'finished',
  'dropping',
  'stalled',
  'congested',
  'saturated',
  'backlogged',
  'slowed',
];

const RANKS: Record<Level, number> = { ok: 0, warning: 1, error: 2 };

export function worse(one: Level, other: Level): Level {
  return RANKS[other] > RANKS[one] ? other : one;
}

/** How an entity of this kind stands. Pass undefined for one that is not in the scene. */
export function healthOf(vocabulary: Vocabulary, kind: string, entity: SceneEntity | undefined): Health {
  if (!entity) return health('absent', 'not present');
  const { attributes, conditions } = entity;
  const state = attributes[vocabulary.fields.state] ?? '';
  const status = statusOf(vocabulary, kind, attributes) ?? 'up';
  if (status === 'up') {
    const condition = CONDITIONS_BY_WEIGHT.find((candidate) => conditions.includes(candidate));
    return condition ? health(condition, condition) : health('up', state);
  }
  if (roleOf(vocabulary, kind) === 'link' && status !== 'new' && status !== 'unknown') {
    const optional = attributes[vocabulary.fields.required] === 'false';
    return { level: optional ? 'warning' : 'error', sign: 'broken', label: state };
  }
  const reason = own(vocabulary.reasons, attributes[vocabulary.fields.reason]);
  if (status === 'stopped' && reason === 'idle') return health('new', state);
  return status === 'stopped' && reason === 'finished' ? health('finished', 'finished') : health(status, state);
}

function health(sign: Sign, label: string): Health {
  return { level: LEVELS[sign], sign, label };
}
