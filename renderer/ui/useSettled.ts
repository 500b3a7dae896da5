import { useEffect, useState } from 'react';

const PAUSE = 150;

/** The value, once it has stopped changing for a moment. A held key then costs no call to the server for each step. */
export function useSettled<Value>(value: Value): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), PAUSE);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

/** Whether the component has been there for that moment. */
export function useHasStayed(): boolean {
  const [isMounted, setMounted] = useState(false);
  useEffect(() => setMounted(true), []);
  return useSettled(isMounted);
}
