import type { CatalogEntry } from '../../../shared/model/scene.ts';
import { useCursorQuery } from '../../session/queries.ts';
import { useTrace } from '../../session/session.ts';
import { Section } from '../../ui/sections.tsx';
import { ParameterValue } from '../diagnostics/parameters.tsx';

/** Every figure that the system's own console has for a node, those that were not captured included. */
export function Parameters({ entry }: { entry: CatalogEntry }) {
  const { parameters = [] } = useTrace().vocabulary;
  const values = useCursorQuery('parameters', {}).data?.[entry.entity];
  return [...Map.groupBy(parameters, ({ section }) => section)].map(([section, those]) => (
    <Section key={section} title={section}>
      <dl className="attributes parameters">
        {those.map((parameter) => (
          <div key={parameter.title}>
            <dt>{parameter.title}</dt>
            <dd className="number">
              <ParameterValue node={entry} parameter={parameter} values={values} />
            </dd>
          </div>
        ))}
      </dl>
    </Section>
  ));
}
