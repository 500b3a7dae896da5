/** For what lasts as long as the window, through reloads and changes of trace. */
export function readStored<Value>(key: string): Value | undefined {
  return JSON.parse(sessionStorage.getItem(key) ?? 'null') ?? undefined;
}

export function writeStored(key: string, value: unknown): void {
  sessionStorage.setItem(key, JSON.stringify(value ?? null));
}
