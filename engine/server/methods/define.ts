import { z } from 'zod';
import { clockTime } from '../../../shared/text/time.ts';
import type { Trace } from '../../index/trace.ts';
import type { Session } from '../session.ts';

export const text = z.string();
export const time = z.number();
export const zone = text.refine(isZone, 'There is no such time zone.').optional();
export const ofTrace = z.object({ trace: text });
export const ofEntity = ofTrace.extend({ entity: text, time });

function isZone(name: string): boolean {
  try {
    return !!clockTime(0, name);
  } catch {
    return false;
  }
}

export interface Method<Request, Reply> {
  request: z.ZodType<Request>;
  answer(request: Request, session: Session): Reply | Promise<Reply>;
}

/** The server's side of one part of the API. */
export type Methods<Part> = {
  [Name in keyof Part]: Part[Name] extends (request: infer Request) => infer Reply ? Method<Request, Reply> : never;
};

export function method<Request, Reply>(
  request: z.ZodType<Request>,
  answer: Method<Request, Reply>['answer'],
): Method<Request, Reply> {
  return { request, answer };
}

/** A method that answers from one view of the trace that its request names. */
export function reading<Request extends { trace: string }, Reply>(
  request: z.ZodType<Request>,
  read: (trace: Trace, request: Request) => Reply,
): Method<Request, Reply> {
  return { request, answer: (given, session) => session.traces.read(given.trace, (trace) => read(trace, given)) };
}
