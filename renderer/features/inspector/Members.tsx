import { metricNames } from '../../../shared/model/metrics.ts';
import type { CatalogEntry } from '../../../shared/model/scene.ts';
import { counted } from '../../../shared/text/numbers.ts';
import { capitalised } from '../../../shared/text/strings.ts';
import { useReadings } from '../../session/queries.ts';
import { useSession, useShallowSession, useTrace } from '../../session/session.ts';
import { processorShare } from '../../ui/format.ts';
import { Section } from '../../ui/sections.tsx';
import { AmountCell, NameCell } from './table-parts.tsx';

const MOST_ROWS = 30;

/** The nodes of a group, a host or the whole system, side by side. Of many, only the busiest. */
export function Members({ entry }: { entry: CatalogEntry }) {
  const trace = useTrace();
  const flows = useSession((state) => state.flows);
  const nodes = useShallowSession(({ scene }) => {
    if (entry.role === 'host') return trace.nodesOn(entry, scene);
    const all = entry.role === 'root' ? trace.withRole('node') : trace.children(entry.entity, 'node');
    return all.filter(({ entity }) => scene[entity]);
  });
  const [cpu, memory] = [useReadings('cpuTime'), useReadings('memory')];
  const noun = trace.noun('node');
  if (nodes.length === 0) return <p className="empty">It has no {noun} at the cursor.</p>;

  const work = ({ entity }: CatalogEntry) => (cpu.any ? cpu.of[entity] : flows.of(entity).rateIn) ?? 0;
  const sends = metricNames(trace.vocabulary)('tuplesOut').length > 0;
  const many = nodes.length > MOST_ROWS;
  const shown = many ? nodes.toSorted((one, other) => work(other) - work(one)).slice(0, MOST_ROWS) : nodes;
  return (
    <Section title={`${many ? `The busiest ${MOST_ROWS} of ` : ''}${counted(nodes.length, noun)}`}>
      <table className="comparison">
        <thead>
          <tr>
            <th>{capitalised(noun)}</th>
            <th>In</th>
            {sends && <th>Out</th>}
            {cpu.any && (
              <th className="narrow" title="Percent of one core">
                CPU
              </th>
            )}
            {memory.any && <th>Memory</th>}
          </tr>
        </thead>
        <tbody>
          {shown.map((node) => (
            <tr key={node.entity}>
              <NameCell entry={node} />
              <AmountCell value={flows.of(node.entity).rateIn} unit="/s" />
              {sends && <AmountCell value={flows.of(node.entity).rateOut} unit="/s" />}
              {cpu.any && <AmountCell value={cpu.of[node.entity]} unit="%" scale={processorShare} />}
              {memory.any && <AmountCell value={memory.of[node.entity]} unit={memory.unit} />}
            </tr>
          ))}
        </tbody>
      </table>
    </Section>
  );
}
