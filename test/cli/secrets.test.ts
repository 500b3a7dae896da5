import { expect, test } from 'vitest';
import { asFiles, BIN, crashCaptures, workspace } from '../support/command.ts';
import { flinkArchive, flinkPolls } from '../support/flink-stand-in.ts';
import { serve } from '../support/http-server.ts';
import { cluster, exporterText, scrapeFiles } from '../support/kafka.ts';
import { plainContentOf } from '../support/plain-content.ts';
import { startRecorder } from '../support/recording.ts';

const URL_WITH_PASSWORD = 'jdbc:mysql://app:hunter2@db/x';
const scrape = `${Object.values(scrapeFiles([cluster()]))[0]}
kafka_server_other{password="a, hunter2 b"} 1
kafka_server_other{url="${URL_WITH_PASSWORD}"} 1
kafka_server_other{jaas="PlainLoginModule required username=\\"app\\" password=\\"hunter2\\";"} 1
`;

const INPUTS = {
  'the labels of a Kafka scrape': { 'in/broker-1.prom': scrape },
  'the name of a consumer group': { 'in/exporter': exporterText(cluster()).replaceAll('billing', URL_WITH_PASSWORD) },
  'the names and attributes of Streams': asFiles(crashCaptures(), 'in', (xml) =>
    xml
      .replaceAll('"parse"', `"${URL_WITH_PASSWORD}"`)
      .replace('<job ', '<job dbPassword="hunter2" ')
      .replaceAll('nMemoryConsumption', 'reads?token=hunter2'),
  ),
  'the name of a Flink job': {
    'in/archive': flinkArchive(flinkPolls({ shop: 'src > sink' }, 4, () => ({})).at(-1)).replaceAll(
      'shop',
      URL_WITH_PASSWORD,
    ),
  },
};

test.for(Object.keys(INPUTS))('a password in %s enters no trace', (input) => {
  const { write, headwater, path } = workspace();
  write(INPUTS[input]);
  expect(headwater(['import', 'in', '-o', 'imported']).status).toBe(0);
  expect(headwater(['record', '--watch', 'in', '--count', '1', '-o', 'watched']).status).toBe(0);
  for (const trace of ['imported', 'watched']) {
    expect(plainContentOf(path(trace))).toContain('***');
    expect(plainContentOf(path(trace))).not.toContain('hunter2');
  }
});

test('nor does one in a scrape that is polled', async () => {
  using exporter = await serve(() => ({ body: scrape }));
  const { folder, path } = workspace();
  await startRecorder(BIN, ['-o', 't', '--url', exporter.url, '--count', '1'], { cwd: folder }).ended;
  expect(plainContentOf(path('t'))).toContain('kafka_server_other{url=jdbc:mysql://app:***@db/x}');
  expect(plainContentOf(path('t'))).not.toContain('hunter2');
});
