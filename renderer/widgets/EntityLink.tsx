import type { ReactNode } from 'react';
import type { EntityId } from '../../shared/model/snapshot.ts';
import { selectAndReveal } from '../session/questions.ts';
import { pointingAt, useTrace } from '../session/session.ts';
import { Button } from '../ui/inputs.tsx';

export function EntityLink({ entity, children }: { entity: EntityId; children?: ReactNode }) {
  const name = useTrace().entry(entity)?.name ?? entity;
  return (
    <Button
      label={children ?? name}
      className="link clip"
      title={name}
      {...pointingAt(entity)}
      onClick={() => selectAndReveal(entity)}
    />
  );
}
