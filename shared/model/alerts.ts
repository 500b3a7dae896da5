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
  /** When what it tells of began. An alert that fired before then was of something else. */
  since?: Millis;
}

interface Outlet {
  /** Stores a new alert. */
  fire(verdict: Verdict): Alert;
  clear(alert: Alert): void;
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

  update(rule: string, hold: Millis, verdicts: Verdict[], now: Millis, { fire, clear }: Outlet): void {
    const firing = this.#firing.get(rule) ?? new Map<string, Alert>();
    const earlier = this.#holdingSince.get(rule);
    const since = new Map<string, Millis>();
    for (const verdict of verdicts) {
      const key = keyOf(verdict);
      const alert = firing.get(key);
      if (alert && alert.start < (verdict.since ?? 0) && firing.delete(key)) clear(alert);
      const began = earlier?.get(key) ?? (verdict.holds ? now : undefined);
      if (began !== undefined) since.set(key, began);
      if (verdict.holds && !firing.has(key) && now - began! >= hold) firing.set(key, fire(verdict));
    }
    const judged = new Set(verdicts.map(keyOf));
    for (const [key, alert] of firing) if (!judged.has(key) && firing.delete(key)) clear(alert);
    this.#firing.set(rule, firing);
    this.#holdingSince.set(rule, since);
  }
}

const keyOf = ({ subject }: { subject: Named | null }) => subject?.entity ?? '';
