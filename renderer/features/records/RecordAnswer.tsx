import './records.css';
import { originsOf, outcomesOf, recordName } from '../../../shared/records/words.ts';
import { counted } from '../../../shared/text/numbers.ts';
import type { Question } from '../../session/questions.ts';
import { pointingAt } from '../../session/session.ts';
import { Section } from '../../ui/sections.tsx';
import { FateTag } from './RecordList.tsx';
import { type RecordCursor, showRecord } from './store.ts';

/** The panel's list has them all. */
const MOST_SHOWN = 200;

/** Why of a record is those that it came from, and Impact those that it became. */
export function RecordAnswer({ question, cursor }: { question: Question; cursor: RecordCursor }) {
  const { batch, lineage, stop } = cursor;
  const [title, relatives, summary] =
    question === 'why'
      ? ['Came from', lineage.ancestorsOf(stop), originsOf(lineage, stop)]
      : ['Became', lineage.descendantsOf(stop), outcomesOf(lineage, stop)];
  const shown = relatives.slice(0, MOST_SHOWN);
  const count = counted(relatives.length, 'record');
  return (
    <>
      <div className="answer">
        <p className="asked-at row muted number">Of {recordName(batch.id, stop.number)}</p>
        <p className="sentence">{summary}</p>
      </div>
      {shown.length > 0 && (
        <Section
          title={title}
          aside={
            <span className="muted">
              {shown.length < relatives.length ? `the nearest ${shown.length} of ${count}` : `${count}, nearest first`}
            </span>
          }
        >
          <ol className="victims">
            {shown.map((relative) => (
              <li key={relative.number} className="hop" {...pointingAt(relative.entity)}>
                <span className="hop-number" data-reached={relative.isCertain}>
                  {relative.hops}
                </span>
                <button type="button" onClick={() => showRecord(batch, lineage, lineage.at(relative.number)!)}>
                  <strong className="clip">{relative.name}</strong>
                  <span className="muted spacer">#{relative.number}</span>
                  {!relative.isCertain && <span className="tag">perhaps</span>}
                  <FateTag stop={relative} />
                </button>
                <p className="clip muted" title={relative.preview}>
                  {relative.preview}
                </p>
              </li>
            ))}
          </ol>
        </Section>
      )}
    </>
  );
}
