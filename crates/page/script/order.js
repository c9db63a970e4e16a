// Sorts the places of rows. Each key is worked out once, which keeps 100,000 rows quick.

/**
 * Numbers fall and texts rise, unless reversed. What is not known comes last, and ties stay put.
 * @template R
 * @param {R[]} rows
 * @param {Pick<Column<R>, "number" | "text"> | undefined} column
 * @param {boolean} isReversed
 */
export function sortedPlaces(rows, column, isReversed) {
  const places = rows.map((_, at) => at);
  const sign = isReversed ? -1 : 1;
  if (column?.text) {
    const keys = rows.map(column.text).map((text) => text.toLowerCase());
    return places.sort((a, b) => (keys[a] === keys[b] ? 0 : keys[a] < keys[b] ? -sign : sign));
  }
  if (!column?.number) return places;
  const values = rows.map(column.number);
  const keys = new Float64Array(rows.length);
  values.forEach((value, at) => (keys[at] = value === null ? Infinity : -sign * Number(value)));
  /** @type {(a: Count | null, b: Count | null) => number} */
  const tie = (a, b) =>
    typeof a === "string" && typeof b === "string" ? sign * Number(BigInt(b) - BigInt(a)) : 0;
  return places.sort((a, b) =>
    keys[a] === keys[b] ? tie(values[a], values[b]) : keys[a] < keys[b] ? -1 : 1,
  );
}
