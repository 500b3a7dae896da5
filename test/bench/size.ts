import { closeSync, openSync, readdirSync, rmSync, statSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { Trace } from '../../engine/index/trace.ts';
import { sum } from '../../shared/text/numbers.ts';
import { tell, timed } from './measure.ts';

/** Prometheus gets the values of one series in `oneIn`, without their times of last change or any attribute. */
export function compareWithPrometheus(path, scratch, label, oneIn) {
  using trace = new Trace(path);
  const columns = new Map();
  const chosen = new WeakMap();
  let samples = 0;
  for (const { layout, values, time } of trace.reader.replay()) {
    if (!chosen.has(layout)) {
      const names = layout.series.map(({ name, owner, isAttribute }) =>
        isAttribute ? null : `${name.replace(/\W/g, '_')}{entity="${layout.entities[owner].entity}"}`,
      );
      chosen.set(
        layout,
        names.map(
          (name) => name && (crc32(name) % oneIn === 0 ? (columns.get(name) ?? columns.set(name, []).get(name)) : true),
        ),
      );
    }
    chosen.get(layout).forEach((column, index) => {
      if (!column || Number.isNaN(values[index])) return;
      samples++;
      if (column !== true) column.push(values[index], time / 1000);
    });
  }

  const [text, blocks] = [join(scratch, 'metrics.txt'), join(scratch, 'blocks')];
  const file = openSync(text, 'w');
  for (const [name, column] of columns) {
    writeSync(
      file,
      Array.from(
        { length: column.length / 2 },
        (_, index) => `${name} ${column[2 * index]} ${column[2 * index + 1]}\n`,
      ).join(''),
    );
  }
  writeSync(file, '# EOF\n');
  closeSync(file);
  timed('promtool', ['tsdb', 'create-blocks-from', 'openmetrics', text, blocks]);
  const stored = readdirSync(blocks, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const theirs =
    sum(stored, ({ parentPath, name }) => statSync(join(parentPath, name)).size) /
    sum(columns.values(), ({ length }) => length / 2);
  for (const each of [text, blocks]) rmSync(each, { recursive: true });

  const { size } = statSync(path);
  const ours = size / samples;
  tell(
    `Size, ${label} (${(size / 1e6).toFixed(1)} MB)`,
    `1/${(theirs / ours).toFixed(1)} of Prometheus (${ours.toFixed(2)} B a sample against ${theirs.toFixed(2)})`,
  );
}
