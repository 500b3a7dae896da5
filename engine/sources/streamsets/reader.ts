import { ClockWatch } from '../../clock/clock-watch.ts';
import { textOf } from '../../transport/bytes.ts';
import { ShapeError } from '../../transport/json.ts';
import { type Earlier, type Found, type InputFile, lastWorld, type Reader, topsOf } from '../source.ts';
import { restoredPipeline } from './branches.ts';
import { documentsIn } from './documents.ts';
import { bundlesOf } from './joining.ts';
import { contentsOf, type Piece } from './pieces.ts';
import { timelineOf } from './timeline.ts';

/** No file tells all about its pipeline, so each is held back until the others have been read. */
export class PipelineReader implements Reader {
  readonly #earlier: Earlier;
  #pieces: Piece[] = [];
  /** By id. A watched folder brings an export once, and metrics ever after. */
  readonly #exports = new Map<string | undefined, Piece>();
  /** By id. */
  readonly #clocks = new Map<string, ClockWatch>();

  constructor(earlier: Earlier) {
    this.#earlier = earlier;
  }

  async *read({ name: file, modified, bytes }: InputFile): AsyncIterable<Found> {
    for (const { text, line } of documentsIn(await textOf(bytes))) {
      try {
        for (const content of contentsOf(text))
          this.#pieces.push({ ...content, file, modified, order: this.#pieces.length });
      } catch (error) {
        if (!(error instanceof ShapeError)) throw error;
        yield { problem: error.message, line };
      }
    }
  }

  *finish(): Iterable<Found & { file: string }> {
    const fresh = new Set(this.#pieces);
    if (fresh.size === 0) return;
    const pieces = [...this.#exports.values(), ...fresh];
    this.#pieces = [];
    for (const piece of fresh) if (piece.type === 'export') this.#exports.set(piece.id, piece);
    const known = topsOf(lastWorld(this.#earlier), 'pipeline');
    for (const bundle of bundlesOf(pieces, known.map(restoredPipeline))) {
      if (bundle.pieces.every((piece) => piece.type === 'export' && !fresh.has(piece))) continue;
      if (!this.#clocks.has(bundle.id)) this.#clocks.set(bundle.id, new ClockWatch());
      for (const found of timelineOf(bundle, this.#clocks.get(bundle.id)!, this.#earlier()))
        yield { ...found, line: null };
    }
  }
}
