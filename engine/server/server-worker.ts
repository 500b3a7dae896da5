import { workerData } from 'node:worker_threads';
import { startServer } from './server.ts';
import { connectToParent, endWhenIdle } from './threads.ts';

const server = await startServer(workerData);
connectToParent({ ...server, close: () => server.close().finally(endWhenIdle) });
