import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { captures, scenario } from '../../engine/simulator/index.ts';
import { CaptureParser, parsePlainly } from '../../engine/sources/streams/parser.ts';

const documentOf = (text) => ({
  bytes: Buffer.from(text.slice(Math.max(0, text.indexOf('<instance')))),
  encoding: 'utf-8',
  line: 1,
});

function xmlOf(topology, disturbances, until) {
  return [...captures(scenario(topology, { disturbances }), { every: 10_000, until }).map(({ xml }) => xml())];
}

/** Both parsers give the same snapshot, or the same complaint about the same line. */
function expectSame(parser, document) {
  const comparable = ({ snapshot, ...rest }) =>
    JSON.stringify([
      rest,
      snapshot && [
        { ...snapshot, values: [...snapshot.values].map((v) => (Object.is(v, -0) ? '-0' : v)) },
        [...snapshot.exact].map(String),
      ],
    ]);
  const [fast, plain] = [parser.parse(document), parsePlainly(document)];
  expect(comparable(fast)).toBe(comparable(plain));
  return fast;
}

test('PEs take the shortcut again after jobs come and go and PEs change around them', () => {
  const disturbances = [
    { kind: 'submit', job: 'B', at: 30_000, for: 60_000 },
    { kind: 'cancel', job: 'A', at: 60_000 },
    { kind: 'crash', pe: 'work[1]', at: 40_000, for: 20_000 },
  ];
  const documents = xmlOf('A: a > b\nC: src > work*6 > sink(queue)\nB(later): feed > out', disturbances, 200_000).map(
    documentOf,
  );
  const parser = new CaptureParser();
  const snapshots = documents.map((document) => expectSame(parser, document).snapshot);
  const pes = snapshots.flatMap(({ layout }) => layout.entities.filter(({ kind }) => kind === 'pe'));
  expect(parser.shortcuts / pes.length).toBeGreaterThan(0.8);
  expect(snapshots.at(-1).layout).toBe(snapshots.at(-2).layout);
});

const SMALL = xmlOf('A: src > sink\nB: feed', [], 20_000);
const PIECES = [
  ...[
    '<',
    '>',
    '"',
    "'",
    '&',
    '&#49;',
    '/',
    '-',
    '+',
    '.',
    'e',
    ' ',
    '\r',
    '\0',
    '0',
    'é',
    '\ufeff',
    ']]>',
    '<!--',
    '-->',
    '<![CDATA[',
    '<?x ',
    '?>',
  ],
  ...[
    '</pe>',
    '<pe id="1">',
    '<pe id="9"/>',
    '</job><job id="1">',
    '<x>',
    '</x>',
    '<x value="5"/>',
    ' value="7"',
    ` a=' value="3" '`,
    'p:',
  ],
  '<metric name="m" lastChangeObserved="1"><metricValue value="2"/></metric>',
  '<metricValue value="2"/>',
  '<pe id="2" lastMetricCollection="5"></pe>',
];
const NUMBERS = [
  '',
  '0',
  '-0',
  '007',
  '-1',
  '+1',
  ' 1',
  '1.5',
  '1e3',
  '99999999999',
  '100000000000',
  '9007199254740991',
  '9007199254740993',
  '-9223372036854775808',
  '1'.repeat(25),
];

const at = (matches, choice) => matches[choice % Math.max(1, matches.length)];
const replace = (text, match, piece) =>
  match ? text.slice(0, match.index) + piece + text.slice(match.index + match[0].length) : text;
const edit = fc.oneof(
  fc.tuple(fc.nat(), fc.constantFrom(...NUMBERS)).map(
    ([n, number]) =>
      (text) =>
        replace(text, at([...text.matchAll(/(?<=(value|Observed|Collection)=")[^"]*/g)], n), number),
  ),
  fc.tuple(fc.nat(), fc.constantFrom(...PIECES)).map(
    ([n, piece]) =>
      (text) =>
        replace(text, at([...text.matchAll(/(?=<)|(?<=>)|(?<=<\w+)(?= )/g)], n), piece),
  ),
  fc.tuple(fc.nat(), fc.constantFrom(...PIECES)).map(
    ([n, piece]) =>
      (text) =>
        replace(text, at([...text.matchAll(/(?=<pe )|(?<=<\/pe>)/g)], n), piece),
  ),
  fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom('', ...PIECES)).map(
    ([n, length, piece]) =>
      (text) =>
        text.slice(0, n % text.length) + piece + text.slice((n % text.length) + length),
  ),
  fc
    .tuple(fc.nat(), fc.constantFrom('', '$&$&', '<!--$&-->', '<x>$&</x>', '<![CDATA[$&]]>'))
    .map(([n, form]) => (text) => {
      const match = at([...text.matchAll(n % 2 ? /<pe .*?<\/pe>/gs : /<metric .*?<\/metric>/gs)], n >> 1);
      return replace(
        text,
        match,
        form.replaceAll('$&', () => match?.[0]),
      );
    }),
  fc.nat().map((n) => (text) => text.slice(0, n % text.length)),
);

test('whatever is changed in or between captures, well-formed or not, the shortcut gives what the real parser gives', async () => {
  const edits = fc.array(edit, { maxLength: 2 });
  let [shortcuts, refused] = [0, 0];
  // Edits common to all three are learned into skeletons; the others come up against them.
  const property = fc.property(edits, fc.tuple(edits, edits, edits), (common, own) => {
    const parser = new CaptureParser();
    const base = common.reduce((text, change) => change(text), SMALL[0]);
    const texts = own.map((changes, index) =>
      changes.reduce((text, change) => change(text || ' '), base.replace(/(?<=value="\d)\d/g, String(index))),
    );
    for (const text of [base, ...texts]) refused += Number('problem' in expectSame(parser, documentOf(text)));
    shortcuts += parser.shortcuts;
  });
  await fc.assert(property, { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 600) });
  expect(Math.min(shortcuts, refused)).toBeGreaterThan(300);
});
