import { visibleLines } from '../../shared/text/visible.ts';
import { CopyButton } from './buttons.tsx';

export function StackTrace({ text, open }: { text: string; open?: boolean }) {
  return (
    <details className="stack-trace" open={open}>
      <summary>Stack trace</summary>
      <CopyButton text={text} label="Copy the stack trace" />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it. */}
      <pre tabIndex={0}>{visibleLines(text)}</pre>
    </details>
  );
}
