import { AlertTracker, type Verdict } from '../../../shared/model/alerts.ts';
import type { Incident, Severity } from '../../../shared/model/incidents.ts';
import { gravityOf } from '../../../shared/model/incidents.ts';
import type { Alert, AlertRule, Attachment } from '../../../shared/model/recording.ts';
import { duration, type Millis, parseDuration, SECOND } from '../../../shared/text/time.ts';
import type { LiveTrace } from '../../index/live-trace.ts';
import { addAlert, endAlert, readAlerts } from '../../store/annotations.ts';
import type { RecorderReport } from '../progress/reports.ts';
import type { Sight } from '../progress/sight.ts';
import { judgeRule, whyRuleCannotFire } from './rule-verdicts.ts';
import { Webhook } from './webhook.ts';

/** An incident that has ended may flare up again; its alert waits this long so as not to fire twice. */
const SETTLED = 30 * SECOND;

/** Applies a recording's alert rules, stores what fires and clears, and passes it on. */
export class Alerter {
  readonly #attachment: Attachment;
  readonly #report: (report: RecorderReport) => void;
  readonly #webhook: Webhook | undefined;
  #tracker = new AlertTracker([]);
  #live: LiveTrace | undefined;
  readonly #sight: Sight;
  /** By rule: why it cannot fire. Null once it is known that it can. */
  readonly #obstacles = new Map<string, string | null>();

  constructor(attachment: Attachment, sight: Sight, report: (report: RecorderReport) => void) {
    const { webhook } = attachment.alerts;
    this.#attachment = attachment;
    this.#sight = sight;
    this.#report = report;
    this.#webhook = webhook ? new Webhook(webhook, (message) => report({ type: 'warning', message })) : undefined;
  }

  /** There is no trace until the first capture, though the recording can be blind before it. */
  watch(live: LiveTrace): void {
    this.#live = live;
    const firing = readAlerts(live.trace.db, 'firing');
    if (firing.length > 0) this.#tracker = new AlertTracker(firing);
    const names = this.#attachment.alerts.rules.map(({ name }) => name);
    for (const dropped of this.#tracker.rules())
      if (!names.includes(dropped)) this.#apply(dropped, 0, [], live.world.time);
  }

  /** After each snapshot. */
  evaluate(time: Millis): void {
    const live = this.#live!;
    for (const rule of this.#attachment.alerts.rules) {
      if ('when' in rule)
        this.#apply(rule.name, rule.for ? parseDuration(rule.for) : 0, judgeRule(live, rule.when), time);
      else if (rule.on === 'incident')
        this.#apply(rule.name, 0, judgeIncidents(live.openIncidents(), rule.severity, time), time);
    }
  }

  /** Only a warning, since what a rule names may come with a job that is submitted later. */
  checkRules(): void {
    for (const rule of this.#attachment.alerts.rules) {
      const known = this.#obstacles.get(rule.name);
      if (!('when' in rule) || known === null) continue;
      const reason = whyRuleCannotFire(this.#live!, rule.when);
      const message =
        reason && `The rule "${rule.name}" may never fire: it does not fit what is captured now. ${reason}`;
      this.#obstacles.set(rule.name, message);
      if (message && message !== known) this.#report({ type: 'warning', message, isPassing: true });
    }
  }

  ruleWarnings(): string[] {
    return [...this.#obstacles.values()].filter((message) => message !== null);
  }

  /** Also between ticks, since a call may hang. */
  checkSight(): void {
    const sight = this.#sight;
    for (const rule of this.#blindRules()) {
      const blindFor = sight.blindFor(rule.for ? parseDuration(rule.for) : sight.patience);
      const reason = sight.trouble()?.message;
      const message = `No capture for ${duration(blindFor ?? 0)}${reason ? `: ${reason}` : '.'}`;
      // One that an earlier run left firing holds until a capture shows otherwise.
      const isWell = blindFor === null && sight.lastSeen !== null;
      const now = sight.now(this.#live);
      this.#apply(rule.name, 0, isWell ? [] : [{ subject: null, holds: blindFor !== null || null, message }], now);
    }
  }

  /** A recording that fails is blind from then on. The trace may be unwritable, so this is only passed on. */
  reportStop(reason: string): void {
    for (const { name } of this.#blindRules()) {
      this.#send({
        id: 0,
        rule: name,
        subject: null,
        message: `The recording stopped: ${reason}`,
        start: Date.now(),
        end: null,
      });
    }
  }

  async close(): Promise<void> {
    await this.#webhook?.close();
  }

  #blindRules() {
    return this.#attachment.alerts.rules.filter(
      (rule): rule is AlertRule & { on: 'blind' } => 'on' in rule && rule.on === 'blind',
    );
  }

  #apply(rule: string, hold: Millis, verdicts: Verdict[], now: Millis): void {
    const db = this.#live?.trace.db;
    this.#tracker.update(rule, hold, verdicts, now, {
      fire: ({ subject, message }) => {
        const alert = { rule, subject, message, start: now };
        return this.#send(db ? addAlert(db, alert) : { ...alert, id: 0, end: null });
      },
      clear: (alert) => {
        const end = Math.max(now, alert.start);
        this.#send(db ? endAlert(db, alert, end) : { ...alert, end });
      },
    });
  }

  #send(alert: Alert): Alert {
    this.#report({ type: 'alert', alert });
    this.#webhook?.send(alert, this.#live?.trace.instance ?? null);
    return alert;
  }
}

function judgeIncidents(open: Incident[], least: Severity = 'minor', now: Millis): Verdict[] {
  // These come and go by nature, and are over only when the analysis closes them.
  const repeats = ({ root }: Incident) => root.kind === 'crash-loop' || root.kind === 'link-flapping';
  const current = open.filter((incident) => incident.end === null || now - incident.end < SETTLED || repeats(incident));
  // A root has one alert, which is of its latest trouble.
  const latest = new Map(
    current.toSorted((a, b) => a.start - b.start).map((incident) => [incident.root.entity, incident]),
  );
  return [...latest.values()].map(({ root: { entity, name, summary }, severity, start }) => ({
    since: Math.min(start, now),
    subject: { entity, name },
    holds: gravityOf(severity) >= gravityOf(least) || null,
    message: summary,
  }));
}
