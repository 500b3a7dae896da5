import { captures, FAULTS, HARMLESS, randomCase } from '../../engine/simulator/index.ts';
import { Random } from '../../engine/simulator/model/random.ts';
import { impact } from '../../shared/analysis/answers/impact.ts';
import { why } from '../../shared/analysis/answers/why.ts';
import { analyse, snapshotsOf } from './analyse.ts';

/** Of every five cases, two have one fault, two have two or three, and one has only harmless disturbances. */
function optionsOf(seed: number) {
  const random = new Random(seed);
  const count = [1, 2, 0, 1, random.pick([2, 3])][seed % 5];
  const faults = Array.from({ length: count }, (_, index) =>
    index ? random.pick(FAULTS) : FAULTS[Math.floor(seed / 2.5) % FAULTS.length],
  );
  const harmless =
    count === 0
      ? [HARMLESS[Math.floor(seed / 5) % HARMLESS.length], random.pick(HARMLESS)]
      : random.chance(0.3)
        ? [random.pick(HARMLESS)]
        : [];
  const timing = random.pick(count > 1 ? ['together', 'apart'] : ['together', 'together', 'before']);
  return { kinds: [...faults, ...new Set(harmless)], timing, missing: random.pick([0, 0, 0.1]) };
}

const isRoot = (entity, { roots }) => roots.includes(entity) || roots.includes(entity.replace(/\/(op|service):.*/, ''));

/** Runs one case, and returns a mark from 0 to 1 for each thing that its answers are judged on. */
export function judge(seed: number, options = optionsOf(seed)) {
  const { scenario, schedule, faults } = randomCase(seed, options);
  const marks = [];
  const delays = [];
  const about = `seed ${seed} (${options.kinds.join(' ')}, ${options.timing}, every ${schedule.every / 1000} s)`;
  /** `kinds` are the disturbances that a mark counts for: by default, all of the case. */
  const mark = (measure, value, remark, kinds = options.kinds) =>
    marks.push({ measure, kinds, value: Number(value), remark: `${about}: ${remark}` });

  const named = new Map();
  const everReported = new Set();
  const book = analyse(snapshotsOf(captures(scenario, schedule)), {
    onCapture(live, time) {
      const records = live.records();
      for (const record of records) if (record.confirmed) everReported.add(record.root.entity);
      for (const fault of faults) {
        const first = named.get(fault) ?? {};
        named.set(fault, first);
        if (time < fault.start) continue;
        const own = records.filter(({ root }) => isRoot(root.entity, fault));
        if (own.length > 0) first.provisional ??= time;
        if (own.some(({ confirmed }) => confirmed)) first.confirmed ??= time;
        if (time !== fault.askAt) continue;
        const [cause] = why(live, fault.symptom, time).causes;
        mark('why top-1, live', !!cause && isRoot(cause.entity, fault), `${fault.fault}: ${cause?.summary}`, [
          fault.fault,
        ]);
      }
    },
  });

  const incidents = book.incidents();
  if (faults.length === 0) {
    mark('quiet runs', incidents.length === 0, incidents[0]?.root.summary);
    mark('quiet runs, live', everReported.size === 0, [...everReported].join(' '));
  }
  const unexplained = new Set(faults);
  for (const { root } of incidents) {
    mark(
      'incident precision',
      unexplained.delete([...unexplained].find((fault) => isRoot(root.entity, fault))),
      root.summary,
    );
  }
  for (const fault of faults) {
    const what = `${fault.fault} at ${fault.roots[0]}`;
    const markFault = (measure, value, remark) => mark(measure, value, remark, [fault.fault]);
    markFault('incident recall', !unexplained.has(fault), what);
    const { causes } = why(book, fault.symptom, fault.askAt);
    const rank = causes.findIndex(({ entity }) => isRoot(entity, fault));
    markFault('why top-1', rank === 0, `${what}, asked of ${fault.symptom}: ${causes[0]?.summary}`);
    markFault('why top-3', rank >= 0 && rank < 3, what);
    const cause = causes[rank];
    if (cause) {
      const { earliest, latest } = cause;
      markFault('cause kind', cause.kind === fault.kind, `${what}: ${cause.kind}`);
      // Captures are stamped in whole seconds.
      const inWindow = (earliest ?? 0) <= fault.start + 1000 && fault.start <= latest + 1000;
      markFault(
        'cause time',
        inWindow,
        `${what}: ${(earliest - fault.start) / 1000} to ${(latest - fault.start) / 1000} s`,
      );
      if (fault.operator && cause.entity.includes('/op:'))
        markFault('operator, where named', cause.entity === fault.operator, what);
    }
    if (fault.affected.length > 0) {
      const reached = impact(book, cause?.entity ?? fault.roots[0], fault.askAt).affected.map(({ entity }) => entity);
      const missed = fault.affected.filter((pe) => !reached.includes(pe));
      const wrong = fault.unaffected.filter((pe) => reached.includes(pe));
      const right = fault.affected.length - missed.length;
      markFault(
        'impact recall',
        right / fault.affected.length,
        `${what} missed ${missed.length} of ${fault.affected.length}: ${missed.slice(0, 3)}`,
      );
      markFault(
        'impact precision',
        right + wrong.length === 0 || right / (right + wrong.length),
        `${what} named ${wrong}`,
      );
    }
    if (fault.start > scenario.start + schedule.from) {
      for (const [stage, time] of Object.entries(named.get(fault)))
        delays.push({ stage, kind: fault.kind, every: schedule.every, delay: time - fault.start });
    }
  }
  return { marks, delays };
}

/** The mean of each measure. */
export function scores(marks) {
  const byMeasure = [...Map.groupBy(marks, ({ measure }) => measure)];
  return Object.fromEntries(
    byMeasure.map(([measure, all]) => [measure, all.reduce((sum, { value }) => sum + value, 0) / all.length]),
  );
}
