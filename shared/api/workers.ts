import { type BirpcReturn, type ChannelOptions, createBirpc } from 'birpc';
import { messageOf, UserError } from '../text/errors.ts';

/** The functions of the other side. `$close(error)` rejects the calls that are under way. */
export type Peer<Functions extends object> = BirpcReturn<Functions, object>;

/** A copied error loses its class and its fields, and SQLite's even lose their message. */
function flatten(error: unknown) {
  const { stack, code, syscall } = Object(error);
  return {
    message: messageOf(error),
    isForUser: error instanceof UserError,
    fields: { stack, ...(code && { code }), ...(syscall && { syscall }) },
  };
}

function revive({ message, isForUser, fields }: ReturnType<typeof flatten>): Error {
  return Object.assign(new (isForUser ? UserError : Error)(message), fields);
}

/** Joins two threads or processes, so that each can call the functions that the other offers. */
export function connect<Theirs extends object>(
  channel: Pick<ChannelOptions, 'post' | 'on'>,
  offered: object = {},
): Peer<Theirs> {
  return createBirpc<Theirs, object>(offered, {
    ...channel,
    // An import may take hours.
    timeout: -1,
    // birpc puts what a function threw in `e`.
    serialize: (message) => (message.e ? { ...message, e: flatten(message.e) } : message),
    deserialize: (message) => (message.e ? { ...message, e: revive(message.e) } : message),
  });
}
