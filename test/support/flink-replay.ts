import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { serve } from './http-server.ts';

/** Each poll is `{get: {path: reply}}`; an HTTP error is a reply of the form `{_http, _body}`. */
export const readPolls = (path) =>
  gunzipSync(readFileSync(path))
    .toString()
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

/** Plays a JobManager: each request for the list of jobs moves on to the next poll. */
export function replayFlink(polls, options?) {
  let at = -1;
  return serve(({ url }) => {
    if (url === '/jobs/overview') at = Math.min(at + 1, polls.length - 1);
    const reply = polls[Math.max(0, at)].get[url];
    if (!reply) return { status: 404, body: { errors: ['Not found'] } };
    return reply._http ? { status: reply._http, body: reply._body } : { body: reply };
  }, options);
}
