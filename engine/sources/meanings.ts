import type { MetricMeaning, MetricRole } from '../../shared/model/vocabulary.ts';

const meaning =
  (type: MetricMeaning['type']) =>
  (description: string, unit?: string, role?: MetricRole): MetricMeaning => ({ type, description, unit, role });

export const counter = meaning('counter');
export const gauge = meaning('gauge');
