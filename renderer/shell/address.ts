/** The page's own fragment holds the token and the open trace, so that a reload keeps both. */
const fragment = new URLSearchParams(location.hash.slice(1));

export const tokenInAddress = () => fragment.get('token');

/** It works once, and is traded for the token. */
export const codeInAddress = fragment.get('code');

export function putTokenInAddress(token: string): void {
  fragment.delete('code');
  fragment.set('token', token);
  history.replaceState(null, '', `#${fragment}`);
}

export const asksForDemo = fragment.get('attach') === 'demo';

export function pathsInAddress(): string[] {
  return fragment.getAll('trace');
}

export function putTraceInAddress(path: string | null): void {
  // From here on a reload opens what is shown, and starts nothing.
  fragment.delete('attach');
  if (path === null) fragment.delete('trace');
  else fragment.set('trace', path);
  history.replaceState(null, '', `#${fragment}`);
}
