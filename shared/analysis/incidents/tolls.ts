import { sumOfEstimates } from '../../model/incident-record.ts';
import { maxBy, sum } from '../../text/numbers.ts';
import { SECOND } from '../../text/time.ts';
import type { Finding, Scan } from '../detectors/finding.ts';
import { isUp, type Link, type Node } from '../signals/graph.ts';
import { readsFromOutside } from '../signals/sources.ts';
import type { Reach, Spread } from './spread.ts';
import { Account, type Interval, NOISE } from './toll-account.ts';
import { intervalsOf, type Position } from './toll-intervals.ts';
import { addUp, type Share } from './toll-shares.ts';

/** Trouble is found some captures after it began. So many are kept for it to claim. */
const UNCLAIMED_KEPT = 90;

interface Book extends Position {
  /** The latest intervals, as long as each was short or had drops. */
  unclaimed: Interval[];
  account?: Account;
  usual: number | null;
  /** The finding that last reached it, and the last that was confirmed. */
  owner?: Finding;
  incident?: Finding;
}

interface Claim {
  finding: Finding;
  reach: Reach;
}

/** Counts what each finding costs. Items pass through many victims, so they are counted where they go missing. */
export class Tolls {
  private readonly books = new WeakMap<Node, Book>();
  private readonly shares = new Map<Finding, Map<Node, Share>>();
  /** Sent over broken optional links, whose receivers' counters do not tell it apart. */
  private readonly unsent = new Map<Finding, Map<Link, number | null>>();

  /** Books one capture, and gives each of `findings` its toll so far. */
  count(scan: Scan, findings: Finding[], spreads: Spread[]): void {
    const all = spreads.flatMap(({ finding, reached }) =>
      finding.expected ? [] : [...reached.values()].map((reach) => ({ finding, reach })),
    );
    const claims = Map.groupBy(all, ({ reach }) => reach.node);
    for (const node of scan.graph.flowNodes) {
      const book = this.books.get(node) ?? this.books.set(node, newBook()).get(node)!;
      const own = claims.get(node);
      if (!book.account) book.usual = latestUsual(node, book.usual, !own);
      if (own || book.account || !passIfUsual(node, book)) this.bookNode(scan, node, book, own ?? []);
    }
    for (const spread of spreads) this.bookLinks(scan, spread);
    for (const finding of this.shares.keys()) {
      // One that came to nothing is kept for as long as another may take over what it had counted.
      const isWanted = finding.isOpen || (!isTold(finding) && this.isUnsettled(scan, finding));
      if (!isWanted) for (const kept of [this.shares, this.unsent]) kept.delete(finding);
    }
    for (const finding of findings) {
      addUp(finding, this.shares.get(finding), this.unsent.get(finding));
      // What was held back is told apart from what was lost only after the trouble is over.
      if (finding.confirmed && this.isUnsettled(scan, finding))
        finding.keepUntil = Math.max(finding.keepUntil, scan.time + 1);
    }
  }

  private bookNode(scan: Scan, node: Node, book: Book, claims: Claim[]): void {
    const chief = maxBy(claims, weightOf);
    const rate = this.expectedRate(node, book, chief);
    const intervals = intervalsOf(scan, node, book, rate);
    for (const claim of claims) this.shareOf(claim);
    const isReached = !!chief && isNews(chief.finding);
    if (chief && !isReached) this.shareOf(chief).dropped += sum(intervals, ({ dropped }) => dropped);
    else if (chief) intervals.unshift(...this.claim(book, chief));
    for (const interval of intervals) {
      if (book.account) this.bookInterval(node, book, interval, isReached);
      else if (!chief) keepIfOdd(book, interval);
    }
    if (!book.account) return;
    // A suspicion that came to nothing was the tail of the incident before it.
    if (!book.owner!.isOpen && book.incident?.isOpen) this.handOver(book, node, book.incident);
    const isOutOfSight = isReached && !isUp(node) && book.until !== null;
    book.account.pending = isOutOfSight ? ((rate ?? 0) * Math.max(0, scan.time - book.until!)) / SECOND : 0;
    if (node.group.status === 'stopped' && !isReached) book.account.outcome = 'unseen';
    if (book.account.outcome !== 'open') book.account = book.owner = book.incident = undefined;
  }

  /** Where its senders run on, they tell better than its past what it should get. */
  private expectedRate(node: Node, { usual, owner }: Book, chief: Claim | undefined): number | null {
    const { inbound } = node;
    const shares = this.shares.get((chief?.finding ?? owner)!);
    const runsOn = ({ from, flow }: Link) => !from.involved && !shares?.has(from) && !from.blocked && !!flow.rate;
    const isFed = !readsFromOutside(node) && inbound.every(runsOn);
    return isFed ? sum(inbound, ({ flow }) => flow.rate!) : usual;
  }

  /** Takes over what was counted before the finding reached the node. Returns the intervals still to be booked. */
  private claim(book: Book, claim: Claim): Interval[] {
    const { finding, reach } = claim;
    const share = this.shareOf(claim);
    this.handOver(book, reach.node, finding);
    if (finding.confirmed) book.incident = finding;
    book.account ??= new Account(!reach.node.intake.isIntermittent, book.calmLag);
    if (!share.accounts.has(book.account)) share.accounts.set(book.account, 0);
    return book.unclaimed.splice(0).filter(({ end }) => end > (finding.onset.earliest ?? 0));
  }

  /** What a finding counted goes to the next, unless it was an incident. */
  private handOver(book: Book, node: Node, to: Finding): void {
    const { owner } = book;
    const theirs = owner && owner !== to && !isTold(owner) && this.shares.get(owner)?.get(node);
    const share = this.shares.get(to)?.get(node);
    book.owner = to;
    if (!theirs || !share) return;
    for (const [account, missed] of theirs.accounts)
      share.accounts.set(account, missed + (share.accounts.get(account) ?? 0));
    share.dropped += theirs.dropped;
    [theirs.accounts, theirs.dropped] = [new Map(), 0];
  }

  private bookInterval(node: Node, book: Book, interval: Interval, isReached: boolean): void {
    const [account, share] = [book.account!, this.shares.get(book.owner!)?.get(node)];
    const missed = account.book(interval, isReached);
    if (!share) return;
    share.accounts.set(account, missed + (share.accounts.get(account) ?? 0));
    share.dropped += interval.dropped;
  }

  private shareOf({ finding, reach }: Claim): Share {
    const { node, fate, link } = reach;
    const shares = this.shares.get(finding) ?? this.shares.set(finding, new Map()).get(finding)!;
    const share = shares.get(node) ?? {
      accounts: new Map(),
      dropped: 0,
      fate,
      senders: node.inbound.map(({ from }) => from.entity),
      stream: (link?.to === node ? link : node.inbound[0])?.output.entity ?? node.entity,
      isSource: readsFromOutside(node) && fate === 'delayed',
      passesOn: !(reach.effect === null && fate === 'lost'),
    };
    if (node.inbound.length > 0 && node.inbound.every((each) => !each.required && !isUp(each))) share.fate = 'lost';
    shares.set(node, share);
    return share;
  }

  private bookLinks({ time, graph }: Scan, { finding, lossy }: Spread): void {
    if (lossy.size === 0) return;
    const unsent = this.unsent.get(finding) ?? this.unsent.set(finding, new Map()).get(finding)!;
    if (!this.shares.has(finding)) this.shares.set(finding, new Map());
    for (const link of lossy) {
      // An output left without any receiver may stop counting what it is given.
      const rate = link.flow.rate || (link.flow.usual ?? link.flow.rate);
      const sent = rate === null ? null : (rate * (time - (graph.previous ?? time))) / SECOND;
      unsent.set(link, sumOfEstimates([unsent.get(link) ?? 0, sent]));
    }
  }

  private isUnsettled({ time }: Scan, finding: Finding): boolean {
    return [...(this.shares.get(finding) ?? [])].some(([node, { accounts }]) => {
      const { account, owner } = this.books.get(node) ?? {};
      return !!account && accounts.has(account) && (owner === finding || !owner?.confirmed) && node.seenAt === time;
    });
  }
}

const newBook = (): Book => ({ until: null, isCounting: false, calmLag: 0, unclaimed: [], usual: null });

/** Input drifts, so its latest rates foretell it better than the usual one, as long as they are like that. */
function latestUsual(
  { intake: { usual, rate }, measured, pressured, blocked }: Node,
  latest: number | null,
  isCalm: boolean,
) {
  const isLike = (other: number | null): other is number =>
    !!usual && other !== null && Math.abs(other / usual - 1) <= 2 * NOISE;
  if (!isLike(latest)) return usual;
  return isCalm && measured && !pressured && !blocked && isLike(rate) ? (latest + rate) / 2 : latest;
}

const isNews = ({ diagnosis, habitual }: Finding) => !diagnosis.routine && !habitual;

const isTold = ({ confirmed, stage }: Finding) => confirmed && stage !== 'superseded';

/** Of several findings that reach a node, the one to which its losses are put down. */
function weightOf({ finding, reach }: Claim): number {
  return (
    8 * Number(isNews(finding)) + 4 * Number(finding.confirmed) + 2 * Number(reach.effect !== 'starved') + reach.loss
  );
}

/** Nearly all nodes run as usual nearly always, and need no interval made of that. */
function passIfUsual(node: Node, book: Book): boolean {
  const { measured, intake, dropped, collectedAt } = node;
  const isUsual = measured && !dropped.rise && (intake.rate ?? -1) >= (1 - NOISE) * (book.usual ?? 0);
  if (!isUsual || book.unclaimed.length > 0 || readsFromOutside(node)) return false;
  book.until = collectedAt;
  book.isCounting = true;
  return true;
}

function keepIfOdd(book: Book, interval: Interval): void {
  const { dropped, taken, expected, lag } = interval;
  if (dropped > 0 || taken < (1 - NOISE) * (expected ?? 0))
    book.unclaimed = [...book.unclaimed.slice(1 - UNCLAIMED_KEPT), interval];
  else if (book.unclaimed.length > 0) book.unclaimed = [];
  // It rises slowly, so that a lag which is building up does not pass for the usual one.
  if (lag !== null) book.calmLag = Math.min(lag, book.calmLag + (expected ?? 0) / 100);
}
