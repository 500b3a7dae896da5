import { create } from 'zustand';
import { type Api, type ApiReply, type ApiRequest, TOKEN_HEADER, type Upload } from '../../shared/api.ts';
import { token } from './address.ts';

/** `refused`: the token is missing or wrong. `lost`: the last call reached no server. */
export const useConnection = create<'ok' | 'refused' | 'lost'>(() => (token ? 'ok' : 'refused'));

/** Shown for the whole page through `useConnection`, so that callers need not report it. */
export class ConnectionError extends Error {}

export async function call<Method extends keyof Api>(
  method: Method,
  request: ApiRequest<Method>,
): Promise<ApiReply<Method>> {
  return (await post(method, request)).json();
}

/** Resolves once a large reply has come whole, which frees the server, to the slow step of parsing it. */
export async function download<Method extends keyof Api>(method: Method, request: ApiRequest<Method>) {
  const body = await (await post(method, request)).arrayBuffer();
  return (): Promise<ApiReply<Method>> => new Response(body).json();
}

function post(method: keyof Api, request: object): Promise<Response> {
  return send(method, 'application/json', { method: 'POST', body: JSON.stringify(request) });
}

export async function upload(batch: string, name: string, file: File, signal: AbortSignal): Promise<Upload> {
  const route = `upload?${new URLSearchParams({ batch, name, modified: `${file.lastModified}` })}`;
  return (await send(route, 'application/octet-stream', { method: 'PUT', body: file, signal })).json();
}

async function send(route: string, type: string, init: RequestInit): Promise<Response> {
  const headers = { [TOKEN_HEADER]: encodeURIComponent(token ?? ''), 'content-type': type };
  const response = await fetch(`api/${route}`, { ...init, headers }).catch((error) => {
    if (init.signal?.aborted) throw error;
    useConnection.setState('lost', true);
    throw new ConnectionError('The server does not answer.');
  });
  useConnection.setState(response.status === 401 ? 'refused' : 'ok', true);
  if (response.status === 401) throw new ConnectionError('The server refused the token.');
  if (response.ok) return response;
  const refusal = await response.json().catch(() => null);
  throw new Error(refusal?.error ?? `The server answered ${response.status} ${response.statusText}.`);
}
