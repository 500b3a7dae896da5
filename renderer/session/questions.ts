import type { TraceEvent } from '../../shared/model/events.ts';
import { openingTime } from '../../shared/model/incident-record.ts';
import type { Incident } from '../../shared/model/incidents.ts';
import type { EntityId } from '../../shared/model/snapshot.ts';
import type { Millis } from '../../shared/text/time.ts';
import { apiQuery, cached, queryClient } from '../api/queries.ts';
import { remark } from './app.ts';
import { noteJump } from './history.ts';
import { atRest, type Direction, goToEvent, goToTime, stepWithin } from './navigation.ts';
import { moveCamera, type SessionState, sessionState, type Tab, updateSession, whileOpen } from './session.ts';
import type { Trace } from './trace.ts';

export type Question = 'why' | 'impact';

export function isQuestion(tab: Tab): tab is Question {
  return tab === 'why' || tab === 'impact';
}

function asking(tab: Question, selection: EntityId | null, askedAt: Millis): Partial<SessionState> {
  return { tab, selection, askedAt, causeIndex: 0, pointed: null, camera: { to: 'answer' } };
}

export function askingOf(incident: Incident): Partial<SessionState> {
  return asking('why', incident.root.entity, openingTime(incident));
}

export function showIncident(incident: Incident): void {
  if (sessionState().query.incident !== undefined) stepWithin(incident.id);
  goToTime(openingTime(incident));
  updateSession(askingOf(incident));
}

/** From the incident that is shown, or else from the cursor. */
export async function showNextIncident(direction: Direction): Promise<void> {
  await atRest();
  const { trace, cursor, selection } = sessionState();
  const ahead = direction > 0 ? trace.overview.incidents : trace.overview.incidents.toReversed();
  const shown = ahead.findIndex((each) => each.root.entity === selection && openingTime(each) === cursor.time);
  const next = shown >= 0 ? ahead[shown + 1] : ahead.find((each) => (openingTime(each) - cursor.time) * direction >= 0);
  if (next) showIncident(next);
  else remark(`There is no ${direction > 0 ? 'later' : 'earlier'} incident.`);
}

/** From the selection, or the current event, straight to the start of what caused its trouble. */
export async function showRoot(): Promise<void> {
  await atRest();
  const { trace, selection, event, cursor, tab, askedAt, causeIndex } = sessionState();
  const entity = selection ?? event?.entity;
  if (!entity) return remark('Select what is in trouble first.');
  const [time, index] = isQuestion(tab) && selection ? [askedAt, causeIndex] : [cursor.time, 0];
  const cause = (await whileOpen(cached('why', { trace: trace.path, entity, time, zone: trace.zone }))).causes[index];
  if (!cause) return showNearestTrouble(entity, time);
  const incident = trace.overview.incidents.find(
    ({ id, root }) => id === cause.incident && root.entity === cause.entity,
  );
  if (incident) return showIncident(incident);
  goToTime(cause.time);
  askAt('why', cause.entity, cause.time);
}

async function showNearestTrouble(entity: EntityId, time: Millis): Promise<void> {
  const { trace } = sessionState();
  const trouble = await whileOpen(cached('nearestTrouble', { trace: trace.path, entity, time }));
  if (!trouble) return remark(`${trace.entry(entity)?.name} is part of no incident in this trace.`);
  goToTime(trouble.time);
  askAt('why', trouble.entity, trouble.time);
}

/** Leaves the graph's view as it is. */
export function select(selection: EntityId | null, askedAt = sessionState().cursor.time): void {
  noteJump();
  updateSession({ selection, askedAt, causeIndex: 0, pointed: null });
}

export function selectAndReveal(entity: EntityId, askedAt?: Millis): void {
  select(entity, askedAt);
  moveCamera(isQuestion(sessionState().tab) ? { to: 'answer' } : { to: 'entity', entity });
}

export function showEvent(event: TraceEvent): void {
  goToEvent(event);
  selectAndReveal(event.entity, event.time);
}

/** Goes to a time, and selects the entity if the trace has it. */
export function showAt(entity: EntityId | null | undefined, time: Millis): void {
  goToTime(time);
  if (entity && sessionState().trace.entry(entity)) selectAndReveal(entity, time);
}

/** Takes the cursor to a piece of evidence, and keeps the answer that cites it. */
export function showEvidence(entity: EntityId, time: Millis): void {
  goToTime(time);
  moveCamera({ to: 'entity', entity });
}

export function askAt(question: Question, entity: EntityId, time: Millis): void {
  noteJump();
  updateSession(asking(question, entity, time));
}

/** The server works it out while the page draws its panel, which would only then ask for it. */
export function prefetchAnswer({ path, zone }: Trace, question: Question, entity: EntityId, time: Millis): void {
  void queryClient.prefetchQuery(apiQuery(question, { trace: path, entity, time, zone }));
}

/** Asks at the cursor, about the selection or about the entity of the current event. */
export async function ask(question: Question, about: 'selection' | 'event' = 'selection'): Promise<void> {
  await atRest();
  const { trace, selection, event, cursor } = sessionState();
  const entity = about === 'event' ? (event?.entity ?? selection) : (selection ?? event?.entity ?? null);
  if (entity) prefetchAnswer(trace, question, entity, cursor.time);
  updateSession(asking(question, entity, cursor.time));
}

/** Why and Impact share their time, so that one can be read against the other. */
export function showTab(tab: Tab): void {
  const { tab: current, selection, askedAt } = sessionState();
  if (!isQuestion(tab)) updateSession({ tab });
  else if (isQuestion(current)) updateSession(asking(tab, selection, askedAt));
  else void ask(tab);
}
