import type { ApiRequest } from './api.ts';

export const MAX_NOTE_LENGTH = 10_000;

export type Watch = ApiRequest<'watchValues'>['watches'][number];
