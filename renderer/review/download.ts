import { TOKEN_HEADER } from '../../shared/api.ts';
import { EXPORT_ENDINGS, type Export } from '../../shared/review-api.ts';
import { token } from '../api/address.ts';
import { call } from '../api/client.ts';
import { taskResult, type Watcher } from '../api/tasks.ts';
import { saveFile } from '../ui/save-file.ts';

/** A link cannot carry the token's header, so the file is fetched and then handed to the browser. Gives its name. */
export async function download(trace: string, what: Export, stem: string, watcher: Watcher): Promise<string> {
  const { task } = await call('startExport', { trace, what });
  await taskResult(task, watcher);
  const headers = { [TOKEN_HEADER]: encodeURIComponent(token ?? '') };
  const response = await fetch(`api/download?task=${task}`, { headers, signal: watcher.signal });
  if (!response.ok) throw new Error((await response.json()).error);
  const name = `${stem}.${EXPORT_ENDINGS[what.format]}`;
  saveFile(name, await response.blob());
  return name;
}
