import { Server } from 'lucide-react';
import type { ReactNode } from 'react';
import { LEVELS, type Sign } from '../../../shared/model/health.ts';
import { plural } from '../../../shared/text/numbers.ts';
import { useTrace } from '../../session/session.ts';
import { SIGN_ICONS } from '../../ui/signs.tsx';
import { AlertBadge, EventPointer, HopBadge, IconBadge } from './badges.tsx';
import { linkWidth } from './Link.tsx';
import { graphView } from './view.ts';

const FLOW_SIGNS: Sign[] = ['stalled', 'slowed', 'congested', 'backlogged', 'dropping', 'finished'];
const SIGNS: Sign[] = ['failed', 'stopped', 'broken', 'unknown', 'starting', 'degraded'];

export function Legend() {
  const trace = useTrace();
  const byHost = graphView.use(({ placement }) => placement !== null);
  const [flow, replication] = [trace.linkKind('items'), trace.linkKind('replicas')];
  const signs = SIGNS.concat(flow ? FLOW_SIGNS : [], replication ? 'saturated' : []);
  const node = trace.noun('node');
  const steps = trace.withRole('step');
  const hints = [
    flow && `A ${node}'s rate is what it sends on all its outputs, or what it takes in if it has none.`,
    replication &&
      `An arrow for a ${replication.noun} leads from the leader of some ${plural(trace.noun('part'))} to a ${node} that copies them.`,
    byHost && `Only the ${plural(trace.noun('link'))} in trouble are drawn, and those of the selection or the answer.`,
    !byHost && steps.length > 0 && `Double-click a ${node} for its ${plural(trace.noun('step'))}.`,
    !byHost && steps.some(({ feeds, isWired }) => feeds && !isWired) && 'Their arrows are inferred from port names.',
  ];
  return (
    <aside className="legend" aria-label="Legend">
      <ul>
        {signs.map((sign) => (
          <Key key={sign} meaning={sign}>
            <IconBadge at={[0, 0]} icon={SIGN_ICONS[sign]} level={LEVELS[sign]} />
          </Key>
        ))}
      </ul>
      <ul className="wide">
        {flow && <FlowKeys />}
        <Key meaning={`broken ${trace.noun('link')}`}>
          <g className="link-shape" data-sign="broken" data-level="error">
            <path className="wire" d="M-9,0h20" strokeWidth={2.5} />
          </g>
        </Key>
        <Key meaning="an alert is firing">
          <AlertBadge at={[0, 0]} />
        </Key>
        <Key meaning="hops from the cause">
          <HopBadge at={[0, 0]} involvement={{ hop: 2 }} origin="" />
        </Key>
        <Key meaning="reached after the cursor">
          <HopBadge at={[0, 0]} involvement={{ hop: 3, time: Infinity }} origin="" />
        </Key>
        <Key meaning="the current event">
          <EventPointer at={[0, -6]} />
        </Key>
      </ul>
      <p className="muted">{hints.filter(Boolean).join(' ')}</p>
    </aside>
  );
}

function FlowKeys() {
  const trace = useTrace();
  return (
    <>
      <Key meaning={`wider: more ${trace.vocabulary.items}/s`}>
        <path className="wire" d="M-10,-4h20" strokeWidth={linkWidth(10)} />
        <path className="wire" d="M-10,3h20" strokeWidth={linkWidth(10_000)} />
      </Key>
      <Key meaning={`optional ${trace.noun('link')}`}>
        <g data-optional>
          <path className="wire" d="M-10,0h20" strokeWidth={2} />
        </g>
      </Key>
      <Key meaning="receiver not captured">
        <g className="stub">
          <circle r={8} />
          <text y={3.8}>?</text>
        </g>
      </Key>
      <Key meaning={`on the ${trace.noun('host')} in question`}>
        <IconBadge at={[0, 0]} icon={Server} level="host" />
      </Key>
      <Key meaning={`inside a ${trace.noun('node')}`}>
        <g className="feed">
          <path d="M-10,0h20" />
        </g>
      </Key>
    </>
  );
}

function Key({ meaning, children }: { meaning: string; children: ReactNode }) {
  return (
    <li className="row">
      <svg viewBox="-10 -10 20 20" width={20} height={20} aria-hidden="true">
        {children}
      </svg>
      {meaning}
    </li>
  );
}
