import { InvalidArgumentError } from '@commander-js/extra-typings';
import bytes from 'bytes';
import { UserError } from '../../shared/text/errors.ts';
import { parseDuration } from '../../shared/text/time.ts';

export function positive(text: string): number {
  if (!(Number(text) > 0 && Number(text) <= 86_400))
    throw new InvalidArgumentError('It must be a number above 0, and at most 86400.');
  return Number(text);
}

export function whole(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

export function size(text: string): number {
  const parsed = /^[\d.]+\s*[kmgt]?b$/i.test(text) ? bytes.parse(text) : null;
  if (!parsed) throw new InvalidArgumentError('Write a size such as 500MB or 2GB.');
  return parsed;
}

export function keepLength(text: string): void {
  if (parseDuration(text) === 0) throw new UserError('A recording must keep something.');
}

export function list(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').map((item) => item.trim())];
}
