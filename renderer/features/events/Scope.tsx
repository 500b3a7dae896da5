import { memo, useState } from 'react';
import { MOVING } from '../../session/commands.ts';
import { stepWithin } from '../../session/navigation.ts';
import { useSession, useTrace } from '../../session/session.ts';
import { clockTime } from '../../session/times.ts';
import { optionsOf, Select } from '../../ui/inputs.tsx';
import { hintOf } from '../../ui/keys.ts';

const MOST_LISTED_AT_ONCE = 100;

/** Keeps stepping and the list to an incident or to an entity. */
export const Scope = memo(function Scope() {
  const trace = useTrace();
  const { incidents } = trace.overview;
  const { incident, within } = useSession((state) => state.query);
  const selection = useSession((state) => state.selection);
  const entities = [...new Set([within, selection])].flatMap((entity) => trace.entry(entity ?? null) ?? []);
  // A week has a thousand, which would hold up the first drawing.
  const [isListed, setListed] = useState(incidents.length <= MOST_LISTED_AT_ONCE);
  const listed = incidents.filter(({ id }) => isListed || id === incident);
  const choose = (value: string) =>
    /^\d+$/.test(value) ? stepWithin(Number(value)) : stepWithin(undefined, value || undefined);
  return (
    <Select
      label="Step through"
      title={`What to list and step through. ${hintOf(MOVING.within)}`}
      data-narrowed={(incident ?? within) !== undefined}
      value={incident ?? within ?? ''}
      onChange={choose}
      onFocus={() => setListed(true)}
      onPointerDown={() => setListed(true)}
    >
      <option value="">The whole trace</option>
      {optionsOf(entities, ({ entity, name }) => [entity, `Within ${name}`])}
      {optionsOf(listed, ({ id, start, root }) => [id, `${clockTime(start)} ${root.name} ${root.headline}`])}
    </Select>
  );
});
