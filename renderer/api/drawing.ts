/** In milliseconds: for the frame to reach the screen, on a machine without a core to spare. */
const LEEWAY = 8;
/** A hidden page draws nothing, and is not waited for. */
const LONGEST_WAIT = 100;

let drawn: Promise<unknown> = Promise.resolve();

/** Call when the cursor has moved. What can wait then leaves the thread to the frame that shows it. */
export function drawFirst(): void {
  if (!globalThis.requestAnimationFrame) return;
  drawn = new Promise((resolve) => {
    requestAnimationFrame(() => setTimeout(resolve, LEEWAY));
    setTimeout(resolve, LONGEST_WAIT);
  });
}

/** Resolves when the last move has been drawn. */
export const afterDrawing = () => drawn;

/** In case the graph fails. */
const LONGEST_OPENING = 3000;

let opened: Promise<unknown> = Promise.resolve();

/** Call before a large graph is first drawn, and call the result once it is. */
export function openFirst(): () => void {
  const { promise, resolve } = Promise.withResolvers<void>();
  opened = promise.then(() => new Promise((drawn) => setTimeout(drawn, 4 * LEEWAY)));
  setTimeout(resolve, LONGEST_OPENING);
  return resolve;
}

/** For long work that nobody has asked for. */
export const afterOpening = () => opened;
