import { existsSync, statSync } from 'node:fs';
import { LRUCache } from 'lru-cache';
import { Trace } from '../store/trace.ts';
import { explainDamage } from '../store/trace-file.ts';

const TRACES_KEPT_OPEN = 3;

/** The traces that one thread has read lately. */
export class OpenTraces {
  readonly #traces = new LRUCache<string, { trace: Trace; file: bigint; opening: number }>({
    max: TRACES_KEPT_OPEN,
    dispose: ({ trace }) => trace[Symbol.dispose](),
  });
  readonly #tidied = new Set<string>();
  #openings = 0;

  /** Reads in one transaction, so that a writer's commit cannot fall between two queries. */
  read<Reply>(path: string, read: (trace: Trace) => Reply): Reply {
    const file = statSync(path, { bigint: true, throwIfNoEntry: false })?.ino;
    let open = this.#traces.get(path);
    // An import with --force puts another file under the same name.
    if (!open || (file !== undefined && file !== open.file) || open.trace.isOutdated()) {
      open = { trace: new Trace(path), file: file ?? 0n, opening: ++this.#openings };
      this.#traces.set(path, open);
    }
    try {
      const { trace } = open;
      return trace.db.transaction(() => {
        trace.refresh();
        return read(trace);
      })();
    } catch (error) {
      throw explainDamage(path, error);
    }
  }

  /** Of a trace that is being read. It also changes with this server's own writes. */
  revisionOf(path: string): string {
    const { trace, opening } = this.#traces.get(path)!;
    return `${opening}.${trace.version()}`;
  }

  /** After a recording has ended, closing the trace is what makes it one file again. */
  releaseIfJournalled(path: string): void {
    if (this.#tidied.has(path) || !existsSync(`${path}-wal`)) return;
    this.#traces.delete(path);
    // Another program has it open, and will do this when it closes.
    if (existsSync(`${path}-wal`)) this.#tidied.add(path);
  }

  close(): void {
    this.#traces.clear();
  }
}
