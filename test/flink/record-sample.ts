// Records traces/flink.hwtrace from a real cluster: a hot key that passes, and then a TaskManager that is killed.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startRecorder } from '../support/recording.ts';
import { startCluster } from './cluster.ts';

const ROOT = join(import.meta.dirname, '../..');
const seconds = (count) => sleep(count * 1000);

using cluster = await startCluster('2.2.0', { 'metrics.fetcher.update-interval': '1 s' });
await cluster.submit();
await seconds(10);
const words = ['-o', join(ROOT, 'traces/flink.hwtrace'), '--force', '--url', cluster.url, '--every', '3'];
const recorder = startRecorder(join(ROOT, 'bin/headwater.js'), words);
await seconds(40);
cluster.inject('hot-key');
await seconds(50);
cluster.inject('');
await seconds(50);
cluster.signal('worker-2', 'SIGKILL');
await seconds(30);
await cluster.addTaskManager();
await seconds(40);
recorder.child.kill();
await recorder.ended;
