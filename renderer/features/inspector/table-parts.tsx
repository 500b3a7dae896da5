import type { CatalogEntry } from '../../../shared/model/scene.ts';
import { useHealth } from '../../session/session.ts';
import { amount } from '../../ui/format.ts';
import { SIGN_ICONS } from '../../ui/signs.tsx';
import { EntityLink } from '../../widgets/EntityLink.tsx';

interface NameProps {
  entry: CatalogEntry;
  /** The entity whose trouble is marked beside the name. */
  standing?: CatalogEntry;
  label?: string;
}

export function NameCell({ entry, standing = entry, label: name = entry.label }: NameProps) {
  const { level, sign, label } = useHealth(standing);
  const Icon = SIGN_ICONS[sign];
  return (
    <th scope="row">
      <span>
        <EntityLink entity={entry.entity}>{name}</EntityLink>
        {level !== 'ok' && (
          <span className="inked" data-level={level} role="img" aria-label={label} title={label}>
            <Icon size={11} strokeWidth={2.5} />
          </span>
        )}
      </span>
    </th>
  );
}

export function AmountCell({ value, unit, scale }: { value?: number; unit: string; scale?(value: number): number }) {
  return <td>{value === undefined ? '–' : amount(scale?.(value) ?? value, unit)}</td>;
}
