// The utility process.
import { startServer } from '../engine/server/server.ts';
import { connect } from '../shared/api/workers.ts';

// A terminal signals the whole app. This process stops when the shell tells it to, once its traces are closed.
for (const signal of ['SIGINT', 'SIGHUP']) process.on(signal, () => {});

const server = await startServer({});
const { parentPort } = process;
// The port queues what came before it had a listener.
connect(
  {
    post: (message) => parentPort.postMessage(message),
    on: (hear) => void parentPort.on('message', ({ data }) => hear(data)),
  },
  { ...server, close: () => server.close().then(() => process.exit(0)) },
);
