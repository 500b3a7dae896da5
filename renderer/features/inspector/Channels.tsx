import { ChartLine } from 'lucide-react';
import { useMemo } from 'react';
import { metricNames } from '../../../shared/model/metrics.ts';
import type { CatalogEntry, Scene } from '../../../shared/model/scene.ts';
import { counted, sum } from '../../../shared/text/numbers.ts';
import { capitalised, inNaturalOrder } from '../../../shared/text/strings.ts';
import { useReadings } from '../../session/queries.ts';
import { useSession, useTrace } from '../../session/session.ts';
import type { Trace } from '../../session/trace.ts';
import { amount, processorShare } from '../../ui/format.ts';
import { IconButton } from '../../ui/inputs.tsx';
import { Meter, Section } from '../../ui/sections.tsx';
import type { Charting } from '../charts/Chart.tsx';
import type { Charted } from '../charts/lines.ts';
import { AmountCell, NameCell } from './table-parts.tsx';

/** The parallel copies of each step at or under the entry, side by side. */
export function Channels({ entry, charting }: { entry: CatalogEntry; charting: Charting }) {
  const trace = useTrace();
  const scene = useSession((state) => state.scene);
  const families = useMemo(() => familiesOf(trace, entry, scene), [trace, entry, scene]);
  return families.map(([name, steps]) => <Family key={name} name={name} steps={steps} charting={charting} />);
}

function familiesOf(trace: Trace, entry: CatalogEntry, scene: Scene): [string, CatalogEntry[]][] {
  const group = trace.enclosing(entry.entity, 'group');
  const parallel = trace
    .children(group?.entity ?? '', 'node')
    .flatMap(({ entity }) => trace.children(entity, 'step'))
    .filter(({ entity }) => scene[entity] && trace.children(entity, 'channel').length > 0);
  const subject = trace.enclosing(entry.entity, 'step') ?? entry;
  const families = Map.groupBy(
    parallel,
    ({ entity }) => scene[entity]!.attributes[trace.vocabulary.fields.logicalName] ?? entity,
  );
  return [...families]
    .filter(([, steps]) => steps.length > 1 && steps.some(({ entity }) => trace.lineage(entity).includes(subject)))
    .map(([name, steps]) => [name, steps.sort((one, other) => inNaturalOrder(one.label, other.label))]);
}

function Family({ name, steps, charting }: { name: string; steps: CatalogEntry[]; charting: Charting }) {
  const trace = useTrace();
  const flows = useSession((state) => state.flows);
  const cpu = useReadings('cpuTime');
  // A parallel source takes nothing in, so there the channels are compared by what they send.
  const side = trace.children(steps[0]!.entity, 'input').length > 0 ? 'input' : 'output';
  const rateOf = ({ entity }: CatalogEntry) => flows.of(entity)[side === 'input' ? 'rateIn' : 'rateOut'];
  const total = sum(steps, (step) => rateOf(step) ?? 0);
  const [metric] = metricNames(trace.vocabulary)(side === 'input' ? 'tuplesIn' : 'tuplesOut');
  const channelOf = ({ label }: CatalogEntry) => label.replace(name, '') || label;
  const direction = side === 'input' ? 'in' : 'out';
  const chart: Charted | false = metric !== undefined && {
    id: `channels ${name}`,
    title: `${capitalised(trace.vocabulary.items)} ${direction}, by channel of ${name}`,
    about: trace.enclosing(steps[0]!.entity, 'group')!.entity,
    unit: '/s',
    lines: steps.map((step) => ({
      label: channelOf(step),
      sources: trace.children(step.entity, side).map(({ entity }) => ({ entity, metric })),
    })),
  };
  return (
    <Section
      title={`${name}: ${counted(steps.length, trace.noun('channel'))}`}
      aside={chart && <IconButton icon={ChartLine} label={`Chart the channels of ${name}`} {...charting(chart)} />}
    >
      <table className="comparison">
        <thead>
          <tr>
            <th>Channel</th>
            <th>{capitalised(direction)}</th>
            <th className="with-meter">Share</th>
            {cpu.any && <th title={`Of its ${trace.noun('node')}, in percent of one core`}>CPU</th>}
          </tr>
        </thead>
        <tbody>
          {steps.map((step) => {
            const node = trace.entry(step.parent)!;
            const rate = rateOf(step);
            const share = rate === undefined || total === 0 ? undefined : rate / total;
            return (
              <tr key={step.entity}>
                <NameCell
                  entry={step}
                  standing={node}
                  label={`${channelOf(step)} in ${trace.noun('node')} ${node.key}`}
                />
                <AmountCell value={rate} unit="/s" />
                <td>
                  {share === undefined ? '–' : amount(100 * share, '%')} <Meter share={share ?? 0} />
                </td>
                {cpu.any && <AmountCell value={cpu.of[step.parent!]} unit="%" scale={processorShare} />}
              </tr>
            );
          })}
        </tbody>
      </table>
    </Section>
  );
}
