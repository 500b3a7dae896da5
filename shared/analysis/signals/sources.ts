import type { Node } from './graph.ts';

/** Some of its input comes from beyond the captures. */
export const readsFromOutside = ({ inbound, hasSource }: Node) => hasSource || inbound.length === 0;
