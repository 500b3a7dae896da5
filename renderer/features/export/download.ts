import { EXPORT_ENDINGS, type Export } from '../../../shared/api/review.ts';
import { call, send } from '../../api/client.ts';
import { taskResult, type Watcher } from '../../api/tasks.ts';
import { saveFile } from '../../ui/save-file.ts';

/** A link cannot carry the token's header, so the file is fetched and then handed to the browser. Gives its name. */
export async function download(trace: string, what: Export, stem: string, watcher: Watcher): Promise<string> {
  const { task } = await call('startExport', { trace, what });
  await taskResult(task, watcher);
  const response = await send(`download?task=${task}`, 'application/json', { signal: watcher.signal });
  const name = `${stem}.${EXPORT_ENDINGS[what.format]}`;
  saveFile(name, await response.blob());
  return name;
}
