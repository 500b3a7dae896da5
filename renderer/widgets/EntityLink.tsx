import type { ReactNode } from 'react';
import type { EntityId } from '../../shared/model/snapshot.ts';
import { selectAndReveal } from '../session/questions.ts';
import { pointingAt, useTrace } from '../session/session.ts';

export function EntityLink({ entity, children }: { entity: EntityId; children?: ReactNode }) {
  const name = useTrace().entry(entity)?.name ?? entity;
  return (
    <button
      type="button"
      className="link clip"
      title={name}
      {...pointingAt(entity)}
      onClick={() => selectAndReveal(entity)}
    >
      {children ?? name}
    </button>
  );
}
