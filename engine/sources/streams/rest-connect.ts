import * as z from 'zod';
import { UserError } from '../../../shared/text/errors.ts';
import { list } from '../../../shared/text/strings.ts';
import { type Endpoint, RequestError } from '../../transport/endpoint.ts';
import { RestClient } from './rest-client.ts';
import { RestPoller } from './rest-poller.ts';
import { INSTANCE, idIn, ROOT } from './rest-replies.ts';

/** The second is that of Cloud Pak 3.5 and later. */
const ROOTS = ['/streams/rest/resources', '/streams/v1/roots'];
const INSTANCE_PATH = /^.*\/streams[/-].*\binstances\/[^/]+/;

const CLOUD_PAK_DETAILS = z.object({
  requestObj: z.object({
    CreateArguments: z.object({ 'connection-info': z.object({ externalRestEndpoint: z.string() }) }),
  }),
});

/** The URL may be that of the server, of its console, of the API's root, or of an instance. */
export async function connect([endpoint, ...others]: Endpoint[], signal: AbortSignal): Promise<RestPoller | undefined> {
  if (others.length > 0) return undefined;
  const { path } = endpoint!;
  const client = new RestClient(endpoint!);
  const direct = INSTANCE_PATH.exec(path)?.[0];
  const name = endpoint!.instance ?? (direct && idIn(direct));
  const prefix = path.replace(/\/streams(?:\/(?:rest|v1|domain|console)\b.*)?$/, '');
  const ways = [
    ...ROOTS.map((root) => () => fromRoot(client, prefix + root, name, signal)),
    ...(name ? [() => fromCloudPak(client, name, signal)] : []),
    ...(direct ? [() => client.get(direct, INSTANCE, signal).then(() => direct)] : []),
  ];
  const errors: RequestError[] = [];
  for (const way of ways) {
    try {
      return new RestPoller(client, await way());
    } catch (error) {
      if (!(error instanceof RequestError) || error.status === undefined) throw error;
      errors.push(error);
    }
  }
  const telling = errors.find(({ remedy, status }) => remedy || status! >= 500);
  if (!telling?.remedy || name) throw telling ?? errors[0];
  throw new RequestError(
    telling.message,
    `${telling.remedy} For Streams on Cloud Pak, name the instance too.`,
    telling.status,
  );
}

async function fromRoot(client: RestClient, root: string, name: string | undefined, signal: AbortSignal) {
  const { resources } = await client.get(root, ROOT, signal);
  const linkTo = (wanted: string) => resources.find(({ name }) => name === wanted)?.resource;
  const [tokens, link] = [linkTo('accessTokens'), linkTo('instances')];
  if (!link) throw new RequestError(`${client.endpoint.name} lists no instances.`, null, 200);
  if (tokens && client.endpoint.login) await client.useAccessTokens(tokens, signal);
  const instances = await client.list(link, 'instances', INSTANCE.pick({ id: true, self: true }), signal);
  const chosen = instances.filter(({ id }) => id === (name ?? id));
  if (chosen.length === 1) return chosen[0]!.self ?? `${link}/${encodeURIComponent(chosen[0]!.id)}`;
  const held = list(instances.map(({ id }) => id));
  if (!held) throw new UserError(`${client.endpoint.name} shows this user no Streams instance.`);
  const lead = name ? `has no instance "${name}". It has` : 'has the instances';
  throw new UserError(`${client.endpoint.name} ${lead} ${held}. Name one: --instance, or in the attach dialog.`);
}

async function fromCloudPak(client: RestClient, name: string, signal: AbortSignal): Promise<string> {
  const { login } = client.endpoint;
  if (login) await client.useCloudPak(login, signal);
  const path = `/zen-data/v2/serviceInstance/details?${new URLSearchParams({ displayName: name })}`;
  const { requestObj } = await client.get(path, CLOUD_PAK_DETAILS, signal).catch((error) => {
    if (!login || !(error instanceof RequestError) || ![200, 400, 404].includes(error.status!)) throw error;
    throw new UserError(
      `Cloud Pak shows this user no Streams instance "${name}". Give its name as Cloud Pak lists it.`,
    );
  });
  const link = requestObj.CreateArguments['connection-info'].externalRestEndpoint;
  client.port = URL.parse(link)?.port || undefined;
  return link;
}
