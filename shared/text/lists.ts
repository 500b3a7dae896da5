/** How many items two lists begin with that are the same. */
export function commonLength(one: readonly unknown[], other: readonly unknown[]): number {
  const most = Math.min(one.length, other.length);
  let length = 0;
  while (length < most && one[length] === other[length]) length++;
  return length;
}

/** A list that begins as the one before did. */
export interface Tail<Item> {
  kept: number;
  added: Item[];
}

export function tailOf<Item>(items: Item[], before: Item[]): Tail<Item> {
  const kept = commonLength(items, before);
  return { kept, added: items.slice(kept) };
}

/** Adds a value to a list of at most so many. Unlike `shift` and `push`, it takes no new memory once the list is full. */
export function keepLatest(values: number[], value: number, most: number): void {
  if (values.length > most) values.splice(0, values.length - most);
  if (values.length < most) values.push(value);
  else {
    for (let index = 1; index < most; index++) values[index - 1] = values[index]!;
    values[most - 1] = value;
  }
}
