import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Flows, packFlows } from '../../shared/model/flows.ts';

const ENTITIES = ['a', 'b', 'c', 'd', '__proto__'];

test('flows that are sent as differences are the flows, and what is unknown stays so', () => {
  const figure = fc.option(fc.nat(3), { nil: undefined });
  const flow = fc.record({ rateIn: figure, rateOut: figure, congestion: figure, cost: figure });
  const moments = fc.array(fc.array(fc.tuple(fc.constantFrom(...ENTITIES), flow)), { minLength: 1 });
  const property = fc.property(moments, (all) => {
    let [listed, received] = [[], undefined];
    for (const flows of all.map((entries) => new Map(entries))) {
      received = new Flows(JSON.parse(JSON.stringify(packFlows(flows, listed))), received);
      listed = [...flows.keys()];
      for (const entity of ENTITIES) {
        const { rateIn, rateOut } = flows.get(entity) ?? {};
        expect(received.of(entity)).toEqual({ ...flows.get(entity) });
        expect(received.rateOf(entity)).toBe(rateOut ?? rateIn);
      }
    }
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});
