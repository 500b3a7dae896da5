// The utility process. It tells its parent the page's URL, and takes any message as the order to stop.
import { startServer } from '../engine/server/server.ts';

// A terminal signals the whole app. This process stops when the shell tells it to, once its traces are closed.
for (const signal of ['SIGINT', 'SIGHUP']) process.on(signal, () => {});

const server = await startServer({});
process.parentPort.once('message', async () => {
  await server.close();
  process.exit(0);
});
process.parentPort.postMessage(server.url);
