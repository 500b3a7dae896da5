import type { Millis } from '../text/time.ts';
import type { Named } from './incidents.ts';
import type { Alert, AlertRule } from './recording.ts';

/** For an attachment that names no rules. */
export const DEFAULT_RULES: AlertRule[] = [
  { name: 'Incident', on: 'incident' },
  { name: 'Recording is blind', on: 'blind' },
];

/** What a rule says of one subject now. A subject that it says nothing of is well. */
export interface Verdict {
  subject: Named | null;
  /** Null when a value is unknown, which neither fires an alert nor clears one. */
  holds: true | null;
  message: string;
}

/** Makes each rule fire once for each subject, after its hold time, and clear once. */
export class AlertTracker {
  readonly #firing = new Map<string, Map<string, Alert>>();
  readonly #holdingSince = new Map<string, Map<string, Millis>>();

  /** `firing` are those that an earlier run left so. */
  constructor(firing: Alert[]) {
    for (const [rule, alerts] of Map.groupBy(firing, (alert) => alert.rule)) {
      this.#firing.set(rule, new Map(alerts.map((alert) => [keyOf(alert), alert])));
    }
  }

  rules(): string[] {
    return [...this.#firing.keys()];
  }

  /** `fire` stores a new alert. Returns those that have cleared. */
  update(rule: string, hold: Millis, verdicts: Verdict[], now: Millis, fire: (verdict: Verdict) => Alert): Alert[] {
    const firing = this.#firing.get(rule) ?? new Map<string, Alert>();
    const earlier = this.#holdingSince.get(rule);
    const since = new Map<string, Millis>();
    for (const verdict of verdicts) {
      const key = keyOf(verdict);
      const began = earlier?.get(key) ?? (verdict.holds ? now : undefined);
      if (began !== undefined) since.set(key, began);
      if (verdict.holds && !firing.has(key) && now - began! >= hold) firing.set(key, fire(verdict));
    }
    const judged = new Set(verdicts.map(keyOf));
    const cleared = [...firing.values()].filter((alert) => !judged.has(keyOf(alert)));
    for (const alert of cleared) firing.delete(keyOf(alert));
    this.#firing.set(rule, firing);
    this.#holdingSince.set(rule, since);
    return cleared;
  }
}

const keyOf = ({ subject }: { subject: Named | null }) => subject?.entity ?? '';
