import { type RefObject, useEffect, useEffectEvent, useLayoutEffect, useState } from 'react';

export function useSize(ref: RefObject<Element | null>): { width: number; height: number } {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => {
      setSize({ width: entry!.contentRect.width, height: entry!.contentRect.height });
    });
    observer.observe(ref.current!);
    return () => observer.disconnect();
  }, [ref]);
  return size;
}

/** React's own wheel listeners are passive, and could not keep the page from zooming. */
export function useWheel(ref: RefObject<HTMLElement | null>, onWheel: (event: WheelEvent) => void): void {
  const listener = useEffectEvent(onWheel);
  useEffect(() => {
    const listening = new AbortController();
    ref.current!.addEventListener('wheel', (event) => listener(event), { passive: false, signal: listening.signal });
    return () => listening.abort();
  }, [ref]);
}
