import { Graphviz } from '@hpcc-js/wasm-graphviz';
import { connect } from '../../../shared/api/workers.ts';

const loading = Graphviz.load();
// Its code is compiled as it first runs, for which there is time while a trace opens.
void loading.then((graphviz) => graphviz.layout('digraph { rankdir=LR a -> b -> c a -> c }', 'json', 'dot'));
const offered = { layout: async (dot: string) => (await loading).layout(dot, 'json', 'dot') };

export type GraphvizWorker = typeof offered;

connect(
  { post: (message) => postMessage(message), on: (hear) => addEventListener('message', ({ data }) => hear(data)) },
  offered,
);
