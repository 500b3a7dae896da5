import { parentPort } from 'node:worker_threads';
import { UserError } from '../../shared/text/errors.ts';
import { compare } from '../queries/compare/compare.ts';
import { mayBeLocked } from '../store/trace-file.ts';
import type { Outcome, Request } from './comparer.ts';
import { OpenTraces } from './open-traces.ts';

const traces = new OpenTraces();

function outcomeOf({ before, after }: Request): Outcome {
  try {
    return traces.read(before.trace, (first) =>
      before.trace === after.trace
        ? compare(first, before.time, first, after.time)
        : traces.read(after.trace, (second) => compare(first, before.time, second, after.time)),
    );
  } catch (error) {
    // An error loses its class on the way to another thread.
    if (error instanceof UserError) return { refusal: error.message };
    throw error;
  } finally {
    // A recording becomes one file again only when nobody has it open.
    if (mayBeLocked(before.trace) || mayBeLocked(after.trace)) traces.close();
  }
}

parentPort!.on('message', (request: Request) => parentPort!.postMessage(outcomeOf(request)));
