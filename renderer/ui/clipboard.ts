/** The browser's own message names its API, and no way out. */
export async function copyText(text: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
  } catch (cause) {
    throw new Error('The browser did not let this page copy. Allow it the clipboard, and try again.', { cause });
  }
}
