import type { Command } from '../session/commands.ts';
import { useTrace } from '../session/session.ts';
import { keyOf } from '../ui/keys.ts';
import { Section } from '../ui/sections.tsx';
import { COMMANDS } from './commands.ts';

const FIRST_KEYS: Command[] = (
  ['nextEvent', 'nextSnapshot', 'play', 'go-to-time', 'find', 'filterEvents', 'why', 'impact', 'fit', 'toggle'] as const
).map((id) => COMMANDS[id]);

export function NothingSelected() {
  const trace = useTrace();
  return (
    <>
      <p className="empty">
        Select any {trace.noun('node')}, {trace.noun('link')} or event to see its state and metrics, why it was in
        trouble, and what that reached.
      </p>
      <Section title="Keys">
        <dl className="keys">
          {FIRST_KEYS.map((command) => (
            <div key={command.title}>
              <dt>{command.title}</dt>
              <dd>
                <kbd>{keyOf(command)}</kbd>
              </dd>
            </div>
          ))}
        </dl>
      </Section>
    </>
  );
}
