import type { FlowHabit } from '../../habits/habits.ts';
import { hasHeld } from '../../habits/levels.ts';
import type { Tracked } from '../../signals/graph.ts';
import type { Detector, Scan } from '../finding.ts';
import { MORE_LIKE_IT } from '../surprise.ts';
import { type Dip, followDip } from './dips.ts';
import { type Emitter, forEachEmitter, habitOf, isExcused, pauseForFailure } from './emitters.ts';
import { excusePause, followPause, newPause, type Pause } from './pauses.ts';

interface Watch {
  habit: FlowHabit;
  pause: Pause;
  dip: Dip | undefined;
  /** The last that was reported before much was known. */
  doubted: Dip | undefined;
}

/** Sources that fall silent or fade, and steps that stop passing their input on, while all reads healthy. */
export class SilenceDetector implements Detector {
  readonly needs: Detector['needs'] = ['node'];
  private readonly watches = new WeakMap<Tracked, Watch>();

  scan(scan: Scan): void {
    const follow = (emitter: Emitter) => this.follow(scan, emitter);
    for (const node of scan.graph.flowNodes) forEachEmitter(node, follow);
  }

  private watch(scan: Scan, emitter: Emitter): Watch {
    const watch = {
      habit: habitOf(emitter),
      pause: newPause(scan, emitter.tracked),
      dip: undefined,
      doubted: undefined,
    };
    this.watches.set(emitter.tracked, watch);
    return watch;
  }

  private follow(scan: Scan, emitter: Emitter): void {
    const watch = this.watches.get(emitter.tracked) ?? this.watch(scan, emitter);
    const { habit, pause } = watch;
    const failure = emitter.input ? undefined : pauseForFailure(scan, emitter);
    failure?.finding.extend(scan.time, failure.seed);
    const excused = !!failure || isExcused(scan, emitter);
    if (excused) excusePause(scan, emitter, habit, pause);
    else followPause(scan, emitter, habit, pause);

    if (pause.finding?.confirmed && !pause.finding.hasEnded) {
      watch.dip?.finding?.supersede(scan.time, 'It went on to stop altogether.', pause.finding);
      watch.dip = undefined;
    } else watch.dip = followDip(scan, emitter, habit, watch.dip, excused);

    if (watch.dip?.finding?.confirmed) watch.doubted = watch.dip;
    if (!watch.doubted) return;
    const { finding, lowest } = watch.doubted;
    if (!finding?.isOpen || !finding.diagnosis.doubt) watch.doubted = undefined;
    else if (finding.hasEnded && hasHeld(habit.levels!, lowest)) finding.supersede(scan.time, MORE_LIKE_IT);
  }
}
