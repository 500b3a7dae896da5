import { ShapeError } from '../../transport/json.ts';
import { type Description, idOf, type Parsed, type PartitionFacts } from './observation.ts';

const PARTITION_LINE = /\bTopic:\s*\S+\s+Partition:/i;
const TOPIC_LINE = /\bTopic:\s*\S+\s+(TopicId|PartitionCount):/i;
/** Columns are found by their names, since pasted output has spaces for tabs. */
const COLUMN = /(?<=^|\s)((?:Adding |Removing )?[A-Z][A-Za-z]*):/;
const IDS = /^(\d+(\s*,\s*\d+)*)?$/;

export const isDescription = (head: string) => PARTITION_LINE.test(head) || TOPIC_LINE.test(head);

/** Reads the output of `kafka-topics --describe`. */
export function parseDescription(text: string): Parsed {
  const partitions = new Map<string, PartitionFacts>();
  const topics: Description['topics'] = new Map();
  let repeats = false;
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    if (PARTITION_LINE.test(line)) {
      const facts = partitionIn(columnsOf(line), index + 1);
      repeats ||= partitions.has(idOf(facts));
      partitions.set(idOf(facts), facts);
    } else if (TOPIC_LINE.test(line)) {
      const { topic, partitionCount: _, ...attributes } = columnsOf(line);
      if (topic) topics.set(topic, attributes);
    }
  }
  if (partitions.size === 0) throw new ShapeError('it describes topics, but none of their partitions');
  if (/\bIsr:[\d, ]*$/i.test(text) && lacksSoundBroker([...partitions.values()]))
    throw new ShapeError('its last line may be cut off in its Isr. If it is whole, end it with a line break');
  const remark = 'describe a partition more than once. Each file is one snapshot, of the last line for each';
  const description: Description = { type: 'description', partitions: [...partitions.values()], topics };
  return { observations: [description], remarks: repeats ? [remark] : [] };
}

/** Whether the last one's ISR lacks only brokers that are in sync wherever else they hold a replica. */
function lacksSoundBroker(partitions: PartitionFacts[]): boolean {
  const [{ replicas = [], isr = [] }, others] = [partitions.at(-1)!, partitions.slice(0, -1)];
  const missing = replicas.filter((key) => !isr.includes(key));
  const isSound = (key: string) => {
    const held = others.filter((other) => other.replicas!.includes(key));
    return held.length > 0 && held.every((other) => other.isr!.includes(key));
  };
  return missing.length > 0 && missing.every(isSound);
}

function columnsOf(line: string): Record<string, string> {
  const [, ...pieces] = line.split(COLUMN);
  const columns: Record<string, string> = {};
  for (let i = 0; i < pieces.length; i += 2)
    columns[pieces[i]!.replace(' ', '').replace(/^./, (first) => first.toLowerCase())] = pieces[i + 1]!.trim();
  return columns;
}

function partitionIn(columns: Record<string, string>, line: number): PartitionFacts {
  const { topic, partition = '', leader = '', replicas, isr, ...rest } = columns;
  const { addingReplicas = '', removingReplicas = '', observers = '', offline = '', ...attributes } = rest;
  const wrong = (column: string) => new ShapeError(`line ${line} is cut off, or its ${column} cannot be read`);
  const ids = (column: string, list: string | undefined): string[] => {
    if (list === undefined || !IDS.test(list)) throw wrong(column);
    return list.match(/\d+/g) ?? [];
  };
  if (!topic || !/^\d+$/.test(partition)) throw wrong('Partition');
  if (!/^(\d+|-1|none)$/i.test(leader)) throw wrong('Leader');
  return {
    topic,
    partition,
    leader: /^\d/.test(leader) ? leader : null,
    replicas: ids('Replicas', replicas || undefined),
    isr: ids('Isr', isr),
    adding: ids('Adding Replicas', addingReplicas),
    removing: ids('Removing Replicas', removingReplicas),
    observers: ids('Observers', observers),
    offline: ids('Offline', offline),
    attributes: Object.fromEntries(Object.entries(attributes).filter(([, value]) => value && value !== 'N/A')),
  };
}
