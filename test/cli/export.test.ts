import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SaxesParser } from 'saxes';
import { expect, test } from 'vitest';
import { Trace } from '../../engine/index/trace.ts';
import { writeCapture } from '../../engine/sources/streams/export.ts';
import { asFiles, crashCaptures, hasReference, REFERENCE, workspace } from '../support/command.ts';

/** Elements, attributes and text, whatever the layout and the order of attributes. */
function treeOf(xml) {
  const open = [{ children: [] }];
  const parser = new SaxesParser();
  parser.on('opentag', ({ name, attributes }) => {
    const kept = Object.entries(attributes).filter(([key]) => !/^xmlns(:streams|:xsi)?$/.test(key));
    open.push({ name, attributes: kept.sort(), children: [] });
  });
  parser.on('text', (text) => text.trim() && open.at(-1).children.push(text.trim()));
  parser.on('closetag', () => open.at(-2).children.push(open.pop()));
  parser.write(xml).close();
  return open[0].children;
}

const metric = (name, value, more = '') =>
  `<metric name="${name}" lastChangeObserved="5" ${more}><metricValue xsi:type="streams:longType" value="${value}"/></metric>`;

const ODD = `<instance xmlns:acme="urn:acme" id="p&amp;q" requestTime="1000" acme:zone="b" __proto__="x">
  <job id="18446744073709551615" name="a/b %2F &lt;i&gt; &quot;é&quot;&#10;" applicationName="x::Y" state="hibernating">
    <pe id="1" host="h" processId="7" lastMetricCollection="999" constructor="c">
      ${metric('max', '9223372036854775807')}${metric('min', '-9223372036854775808')}${metric('odd', '9007199254740993')}
      ${metric('twin', 1)}${metric('twin', 2)}${metric('twin', 3, 'userDefined="true" unit="ms"')}
      <metric name="ratio" lastChangeObserved="0"><metricValue xsi:type="streams:doubleType" value="0.25"/></metric>
      <operator name="A/B[1][0]" logicalName="A/B">
        <parallelChannel index="0" logicalName="Inner"/><parallelChannel index="1" logicalName="Outer"/>
      </operator>
      <operator name="Twin"/><operator name="Twin"/>
      <tag kind="new">blue</tag>
    </pe>
  </job>
</instance>`;
const REASONS = `<instance id="p&amp;q" requestTime="1001" state="partiallyFailed"><host id="h"><service name="data" state="failed">
  <reasonCode>LDAP_failure</reasonCode><reasonCode>ZooKeeper_failure</reasonCode><reasonCode>LDAP_failure</reasonCode>
</service></host></instance>`;

test('what the schema does not know, 64-bit values, twins and repeated reasons all come back', () => {
  const { write, headwater, json } = workspace();
  write({ 'in/jobs': ODD, 'in/hosts': REASONS });
  json('import', 'in', '-o', 't');
  expect(treeOf(headwater(['export', 't', '--format', 'xml']).stdout)).toEqual(treeOf(ODD));
  expect(treeOf(headwater(['export', 't', '--format', 'xml', '--select', 'hosts']).stdout)).toEqual(treeOf(REASONS));

  const [pe, operator] = json('state', 't', 'pe:1').entities;
  expect(pe.metrics).toMatchObject({ max: '9223372036854775807', odd: '9007199254740993', ratio: 0.25 });
  expect(pe.attributes.lastMetricCollection).toBe('999');
  expect(operator.entity).toBe('job:18446744073709551615/pe:1/op:A%2FB[1][0]');
});

test('export writes the capture of the time asked for, and replaces a file only when forced', () => {
  const { write, headwater, json, path } = workspace();
  const taken = crashCaptures();
  write({ ...asFiles(taken, 'in'), 'out.xml': 'mine' });
  json('import', 'in', '-o', 't');
  const words = ['export', 't', '--format', 'xml', '--at', String(taken[14].time / 1000 + 4), '-o'];
  expect(headwater([...words, 'out.xml']).status).toBe(1);
  expect(headwater([...words, 't', '--force']).status).toBe(1);
  expect(headwater([...words, 'out.xml', '--force']).status).toBe(0);
  expect(treeOf(readFileSync(path('out.xml'), 'utf8'))).toEqual(treeOf(taken[14].xml));
});

test('every capture of a run with a submit comes back equal and valid', ({ skip }) => {
  skip(!hasReference || !!spawnSync('xmllint', ['--version']).error, 'needs ../shared and xmllint');
  const { folder, json, path } = workspace();
  execFileSync('tar', ['-xf', join(REFERENCE, 'incidents/034.tar.xz'), '--one-top-level=in'], { cwd: folder });
  json('import', 'in', '-o', 't');
  using trace = new Trace(path('t'));
  for (const [index, name] of readdirSync(path('in')).entries()) {
    const xml = readFileSync(path(`in/${name}`), 'utf8');
    const world = trace.reader.worldAt(Number(/requestTime="(\d+)"/.exec(xml)[1]) * 1000);
    const exported = writeCapture(world.parts.get(name.startsWith('hosts') ? 'host' : 'job'));
    expect(JSON.stringify(treeOf(exported)) === JSON.stringify(treeOf(xml)), name).toBe(true);
    if (index % 10 > 0) continue;
    const schema = join(REFERENCE, 'streams/schema/streamsInstanceState.xsd');
    expect(spawnSync('xmllint', ['--noout', '--schema', schema, '-'], { input: exported }).status, name).toBe(0);
  }
});
