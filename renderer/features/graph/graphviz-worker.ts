import { Graphviz } from '@hpcc-js/wasm-graphviz';
import { connect } from '../../../shared/api/workers.ts';

const loading = Graphviz.load();
const offered = { layout: async (dot: string) => (await loading).layout(dot, 'json', 'dot') };

export type GraphvizWorker = typeof offered;

connect(
  { post: (message) => postMessage(message), on: (hear) => addEventListener('message', ({ data }) => hear(data)) },
  offered,
);
