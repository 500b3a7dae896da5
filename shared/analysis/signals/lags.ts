import { type Millis, SECOND } from '../../text/time.ts';

/** Metrics are collected about this often, so a change is stamped up to this much after it happened. */
export const COLLECTION_LAG: Millis = 3 * SECOND;
/** A broken link may go unnoticed for a heartbeat before that. */
export const NOTICE_LAG: Millis = 2 * COLLECTION_LAG;
