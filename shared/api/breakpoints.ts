import type { Named } from '../model/incidents.ts';
import type { ApiRequest } from './api.ts';

export type HitQuery = Omit<ApiRequest<'findHit'>, 'trace'>;
export type Cursor = HitQuery['from'];
export type Breakpoint = HitQuery['breakpoints'][number];
export type Watch = ApiRequest<'watchValues'>['watches'][number];

export interface Hit extends Cursor {
  /** Each with the index of its breakpoint. Several entities can meet a condition at the end of one capture. */
  causes: (Named & { breakpoint: number })[];
}

export type HitSearch =
  | { state: 'hit'; hit: Hit }
  /** Nothing as far as `resume`: ask again from there. */
  | { state: 'searching'; resume: Cursor }
  | { state: 'none' };

export interface WatchValue {
  /** Null when unknown. A number beyond 2^53 is a string. */
  value: string | number | boolean | null;
  /** Per second. */
  isRate: boolean;
  /** A bad expression leaves the others of the list working. */
  error: { message: string; start: number; end: number } | null;
}

export interface SearchResult {
  total: number;
  /** The first of them, parents before their children. */
  entities: (Named & { kind: string })[];
}
