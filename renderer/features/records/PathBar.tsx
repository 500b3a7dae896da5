import { ChevronLeft, ChevronRight, Split } from 'lucide-react';
import { useEffect, useRef } from 'react';
import { pointingAt } from '../../session/session.ts';
import { CommandButton } from '../../widgets/buttons.tsx';
import { RECORD_COMMANDS, type RecordCursor, showRecord } from './store.ts';

/** The nodes on a record's way. Where the way forks, a button takes the next branch. */
export function PathBar({ cursor: { batch, lineage, path, stop } }: { cursor: RecordCursor }) {
  const list = useRef<HTMLOListElement>(null);
  const index = path.indexOf(stop);
  useEffect(() => {
    list.current?.children[index]?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }, [index]);
  return (
    <>
      <CommandButton command={RECORD_COMMANDS.previousStage} icon={ChevronLeft} aria-disabled={index === 0} />
      <CommandButton
        command={RECORD_COMMANDS.nextStage}
        icon={ChevronRight}
        aria-disabled={index === path.length - 1}
      />
      <ol ref={list} className="record-path" aria-label="Way of the record">
        {path.map((each, position) => {
          const siblings = position > 0 ? lineage.childrenOf(path[position - 1]!) : [];
          const branch = siblings.indexOf(each) + 1;
          return (
            // By position, so that the focus stays on a fork's button while its branch changes.
            <li key={position}>
              <button
                type="button"
                aria-current={each === stop ? 'step' : undefined}
                {...pointingAt(each.entity)}
                onClick={() => showRecord(batch, lineage, each)}
              >
                {each.name}
              </button>
              {siblings.length > 1 && (
                <button
                  type="button"
                  className="muted"
                  title="Take the next branch"
                  aria-label={`Branch ${branch}/${siblings.length}. Take the next`}
                  onClick={() => showRecord(batch, lineage, siblings[branch % siblings.length]!)}
                >
                  <Split size={11} />
                  {branch}/{siblings.length}
                </button>
              )}
            </li>
          );
        })}
      </ol>
    </>
  );
}
