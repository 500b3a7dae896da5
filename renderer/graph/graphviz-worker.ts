import { Graphviz } from '@hpcc-js/wasm-graphviz';
import { messageOf } from '../../shared/text/errors.ts';

const loading = Graphviz.load();

addEventListener('message', async ({ data: dot, ports: [reply] }: MessageEvent<string>) => {
  try {
    reply!.postMessage({ json: (await loading).layout(dot, 'json', 'dot') });
  } catch (error) {
    reply!.postMessage({ error: messageOf(error) });
  }
});
