import { lastWorld, type Source } from '../source.ts';
import { recognises } from './parse.ts';
import { Poller } from './poller.ts';
import { KafkaReader } from './reader.ts';
import { vocabulary } from './vocabulary.ts';

export const kafka: Source = {
  vocabulary,
  files: 'Kafka’s JMX-exporter and kafka_exporter scrapes, Jolokia replies and "kafka-topics --describe" output',
  recognises,
  createReader: (earlier) => new KafkaReader(earlier),
  async connect(endpoints, signal, earlier) {
    const poller = new Poller(endpoints, lastWorld(earlier));
    await poller.connect(signal);
    return { poll: (signal) => poller.poll(signal) };
  },
};
