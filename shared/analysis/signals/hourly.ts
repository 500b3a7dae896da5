import { type HourSummary, hourOf, type LogicalNode } from '../../model/history.ts';
import { isOver } from '../../model/runs.ts';
import type { Vocabulary } from '../../model/vocabulary.ts';
import type { World } from '../../model/world.ts';
import { logicalNamesIn } from '../../model/world-names.ts';
import { sum } from '../../text/numbers.ts';
import { MINUTE, type Millis, SECOND } from '../../text/time.ts';
import type { Catalog } from './catalog.ts';
import type { FlowGraph, Node } from './graph.ts';

/** A rate over more captures than this spans a time that was not observed. */
const LONGEST_WINDOW = 4;

export type NodeHour = LogicalNode & HourSummary;

interface Totals extends LogicalNode {
  measured: Millis;
  items: number;
  /** The time spent on those items for which it is known. */
  work: Millis;
  workedItems: number;
}

/** Adds up what each node does in the present hour. */
export class HourlySummaries {
  private readonly vocabulary: Vocabulary;
  private readonly catalog: Catalog;
  private hour: Millis = Number.NEGATIVE_INFINITY;
  private readonly totals = new Map<string, Totals>();
  /** In the order of the graph's nodes, each with its totals once it has any. */
  private named: { node: Node; logicalName: string; totals: Totals | undefined }[] = [];

  constructor(vocabulary: Vocabulary, catalog: Catalog) {
    this.vocabulary = vocabulary;
    this.catalog = catalog;
  }

  /** Takes a capture of the graph, and returns the hour that is over with it, if one is. */
  take(graph: FlowGraph, world: World): NodeHour[] {
    // A capture tells of the time before it.
    const hour = hourOf(graph.time - 1);
    const over = hour > this.hour ? this.soFar() : [];
    if (hour > this.hour) {
      this.totals.clear();
      for (const each of this.named) each.totals = undefined;
    }
    this.hour = hour;
    const nodes = [...graph.nodes.values()];
    if (nodes.length !== this.named.length || this.named.some(({ node }, index) => node !== nodes[index]))
      this.name(nodes, world);

    for (const each of this.named) {
      const { node } = each;
      // Without the time that it was seen to be down, catching up afterwards would read as a higher rate.
      const isDown = isOver(node.status) && !node.isCarried;
      const rate = isDown ? 0 : node.measured ? node.intake.rate : null;
      const from = isDown ? node.knownBefore : node.collectedBefore;
      if (rate === null || from === null || graph.hole > 0) continue;
      const window = (isDown ? graph.time : node.collectedAt!) - from;
      if (window <= 0 || window > Math.max(MINUTE, LONGEST_WINDOW * graph.interval)) continue;
      each.totals ??= this.totalsOf(node, each.logicalName);
      const { totals } = each;
      totals.entity = node.entity;
      totals.name = node.name;
      const seconds = window / SECOND;
      const work = timeAtWork(node);
      totals.measured += window;
      totals.items += rate * seconds;
      if (work === null || isDown) continue;
      totals.work += work * seconds;
      totals.workedItems += rate * seconds;
    }
    return over;
  }

  soFar(): NodeHour[] {
    return [...this.totals.values()].map(({ items, work, workedItems, ...node }) => ({
      ...node,
      start: this.hour,
      rate: (items * SECOND) / node.measured,
      cost: workedItems > 0 ? work / workedItems : null,
    }));
  }

  private name(nodes: Node[], world: World): void {
    const names = logicalNamesIn(this.vocabulary, world, (entity) => this.catalog.entries.get(entity)!);
    this.named = nodes.map((node) => ({ node, logicalName: names.get(node.entity) ?? node.entity, totals: undefined }));
  }

  private totalsOf({ entity, name }: Node, logicalName: string): Totals {
    if (!this.totals.has(logicalName))
      this.totals.set(logicalName, { logicalName, entity, name, measured: 0, items: 0, work: 0, workedItems: 0 });
    return this.totals.get(logicalName)!;
  }
}

/** Milliseconds in a second: of the processor, where the system counts those. */
function timeAtWork({ steps, turn, cpu }: Node): number | null {
  if (cpu.rate !== null) return cpu.rate;
  if (turn?.time && turn.batches.rate !== null) return turn.time.value * turn.batches.rate;
  const accounts = steps.filter(({ isParallel }) => isParallel).map(({ time }) => time);
  if (accounts.length === 0 || accounts.some(({ engaged, waiting }) => engaged === null || waiting === null))
    return null;
  return sum(accounts, ({ engaged, waiting }) => (Math.max(0, engaged! - waiting!) * SECOND) / 100);
}
