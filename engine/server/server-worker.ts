// Tells its parent the page's URLs, and takes any message as the order to stop.
import { parentPort, workerData } from 'node:worker_threads';
import { startServer } from './server.ts';

const server = await startServer(workerData);
parentPort!.once('message', () => server.close());
parentPort!.postMessage({ url: server.url, oneTimeUrl: server.oneTimeUrl });
