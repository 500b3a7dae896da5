import { LRUCache } from 'lru-cache';
import { connect } from '../../../shared/api/workers.ts';
import { type Diagram, type DiagramLayout, dotOf, layoutOf } from './dot.ts';
import type { GraphvizWorker } from './graphviz-worker.ts';

// Started with the page, so that Graphviz has loaded by the time a trace is open.
const worker = new Worker(new URL('./graphviz-worker.ts', import.meta.url), { type: 'module' });
const broken = new Promise<Error>((resolve) => {
  worker.onerror = () => resolve(new Error('Graphviz did not load. Reload the page.'));
});
const graphviz = connect<GraphvizWorker>({
  post: (message) => worker.postMessage(message),
  on: (hear) => worker.addEventListener('message', ({ data }) => hear(data)),
});

/** Room for each group and expanded node of the largest graphs, so that toggling one lays out only that. */
const layouts = new LRUCache<string, Promise<DiagramLayout>, Diagram>({
  max: 5000,
  async memoMethod(dot, _, { context: diagram }) {
    const reply = await Promise.race([graphviz.layout(dot), broken]);
    if (reply instanceof Error) throw reply;
    return layoutOf(diagram, reply);
  },
});

export function layOutDiagram(diagram: Diagram): Promise<DiagramLayout> {
  return layouts.memo(dotOf(diagram), { context: diagram });
}
