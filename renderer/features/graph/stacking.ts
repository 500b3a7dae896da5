import type { Point, Size } from './geometry.ts';

/** A link between two groups. Its heights are from the top of each. */
export interface Crossing {
  from: number;
  to: number;
  leavesAt: number;
  entersAt: number;
}

const LANE = 10;
const CLEARANCE = 18;
const GAP = 26;
const COLUMN_GAP = 60;
const WANTED_ASPECT = 1.6;

/**
 * Stacks groups like lines of text, senders above their receivers. A link between two leaves at the right, runs back
 * under its group and down the left margin, so it never passes through a group. Routes are in the crossings' order.
 * `kept` gives the columns that groups had before, so that one which grows or arrives moves few others.
 */
export function stack(groups: Size[], crossings: Crossing[], kept: (number | undefined)[] = []) {
  const leaving = Map.groupBy(crossings, ({ from }) => from);
  const exits = groups.map((_, group) => (leaving.get(group) ?? []).toSorted((a, b) => b.leavesAt - a.leavesAt));
  const footprint = (group: number) => {
    const lanes = exits[group]!.length;
    const extra = lanes === 0 ? 0 : CLEARANCE + (lanes - 1) * LANE;
    return { width: groups[group]!.width + extra, height: groups[group]!.height + extra + GAP };
  };

  const corners: Point[] = [];
  const routes = new Map<Crossing, Point[]>();
  const columns: number[] = [];
  let left = 0;
  for (const [number, column] of columnsOf(families(groups.length, crossings), footprint, kept).entries()) {
    const tops = new Map<number, number>();
    let top = 0;
    for (const group of column) {
      tops.set(group, top);
      columns[group] = number;
      top += footprint(group).height;
    }
    const runs = column.flatMap((group) =>
      exits[group]!.map((crossing, exit) => {
        const clearance = CLEARANCE + exit * LANE;
        const under = tops.get(group)! + groups[group]!.height + clearance;
        return { crossing, clearance, under, entry: tops.get(crossing.to)! + crossing.entersAt };
      }),
    );
    const lanes = assignLanes(runs.map(({ under, entry }) => [Math.min(under, entry), Math.max(under, entry)]));
    const x = left + (runs.length > 0 ? CLEARANCE + Math.max(...lanes) * LANE + LANE : 0);
    for (const group of column) corners[group] = [x, tops.get(group)!];
    runs.forEach(({ crossing, clearance, under, entry }, index) => {
      const right = x + groups[crossing.from]!.width + clearance;
      const margin = x - CLEARANCE - LANE - lanes[index]! * LANE;
      const exit = tops.get(crossing.from)! + crossing.leavesAt;
      routes.set(crossing, [
        [right, exit],
        [right, under],
        [margin, under],
        [margin, entry],
      ]);
    });
    left = x + Math.max(...column.map((group) => footprint(group).width)) + COLUMN_GAP;
  }
  return { corners, columns, routes: crossings.map((crossing) => routes.get(crossing)!) };
}

/** Sets of groups that links join, each with senders before receivers as far as cycles allow. */
function families(count: number, crossings: Crossing[]): number[][] {
  const leaving = Map.groupBy(crossings, ({ from }) => from);
  const entering = Map.groupBy(crossings, ({ to }) => to);
  const seen = new Set<number>();
  const result: number[][] = [];
  for (let first = 0; first < count; first++) {
    const family: number[] = [];
    const queue = [first];
    const visit = (group: number) => {
      if (seen.has(group)) return;
      seen.add(group);
      for (const { from } of entering.get(group) ?? []) visit(from);
      family.push(group);
      for (const { to } of leaving.get(group) ?? []) queue.push(to);
    };
    for (const group of queue) visit(group);
    if (family.length > 0) result.push(family);
  }
  return result;
}

/** As many columns as give the whole the shape of a screen. A family stays in one. */
function columnsOf(all: number[][], footprint: (group: number) => Size, kept: (number | undefined)[]): number[][] {
  const heightOf = (groups: number[]) => groups.reduce((sum, group) => sum + footprint(group).height, 0);
  const total = heightOf(all.flat());
  const widest = Math.max(...all.flat().map((group) => footprint(group).width));
  const wanted = total / Math.max(1, Math.round(Math.sqrt((WANTED_ASPECT * total) / widest)));
  const columns: number[][] = [];
  const columnOf = (family: number[]) => family.map((group) => kept[group]).find((column) => column !== undefined);
  for (const family of all) {
    const column = columnOf(family);
    if (column !== undefined) columns[column] = [...(columns[column] ?? []), ...family];
  }
  for (const family of all.filter((each) => columnOf(each) === undefined)) {
    const last = columns.at(-1);
    if (last && heightOf(last) + heightOf(family) / 2 <= wanted) last.push(...family);
    else columns.push([...family]);
  }
  return columns.filter(Boolean);
}

/** The lowest lane for each stretch in which it overlaps no other. Short stretches choose first. */
function assignLanes(stretches: [from: number, to: number][]): number[] {
  const lanes: [number, number][][] = [];
  const assigned: number[] = [];
  for (const [index, [from, to]] of [...stretches.entries()].sort(([, a], [, b]) => a[1] - a[0] - (b[1] - b[0]))) {
    const free = lanes.findIndex((lane) => lane.every(([start, end]) => to + LANE < start || from - LANE > end));
    assigned[index] = free < 0 ? lanes.push([]) - 1 : free;
    lanes[assigned[index]]!.push([from, to]);
  }
  return assigned;
}
