import { Component, type ReactNode } from 'react';
import { messageOf } from '../../shared/text/errors.ts';
import { closeTrace } from '../session/opening.ts';
import { Button } from '../ui/inputs.tsx';

/** Says so when drawing throws, where React would leave an empty window. */
export class Crashed extends Component<{ children: ReactNode }, { message: string | null }> {
  override state = { message: null };

  static getDerivedStateFromError(error: unknown) {
    return { message: messageOf(error) };
  }

  override render() {
    if (this.state.message === null) return this.props.children;
    return (
      <main className="dead-end" role="alert">
        <h1>Headwater ran into a fault of its own</h1>
        <code>{this.state.message}</code>
        <Button label="Back to the start page" onClick={closeTrace} />
      </main>
    );
  }
}
