// Trip histograms: small ones for rows, and whole ones for the pane.

import { h, styled } from "./dom.js";
import { percent, whole } from "./format.js";
import { bar, largest } from "./heat.js";

/**
 * Counts buckets from 0: one for each trip up to 16, then one for each power of two.
 * @param {Bucket} bucket
 */
function bucketPlace({ min: from }) {
  return Number(from) <= 16 ? Number(from) : 12 + BigInt(from).toString(2).length;
}

/**
 * From the shortest trip to the longest, with the gaps between.
 * @param {Bucket[] | null} buckets
 */
export function sparkline(buckets) {
  if (!buckets?.length) return null;
  const most = largest(buckets, (bucket) => bucket.count);
  const bars = buckets.map((bucket) =>
    styled(h("i"), {
      "grid-column": bucketPlace(bucket) - bucketPlace(buckets[0]) + 1,
      height: `max(2px, ${(100 * Number(bucket.count)) / most}%)`,
    }),
  );
  return h("span", { class: "sparkline", "aria-hidden": true }, bars);
}

/** @param {Bucket[]} buckets */
export function histogram(buckets) {
  const most = largest(buckets, (bucket) => bucket.count);
  const all = buckets.reduce((sum, bucket) => sum + Number(bucket.count), 0);
  const rows = buckets.map(({ min: from, max: to, count: entries }) =>
    h(
      "tr",
      { title: `${percent(Number(entries) / all)} of the entries that ended` },
      h("th", { scope: "row" }, from === to ? whole(from) : `${whole(from)}–${whole(to)}`),
      h("td", "wide", bar(Number(entries) / most, "trip")),
      h("td", "", whole(entries)),
    ),
  );
  const head = h("tr", "", h("th", "", "trip"), h("th"), h("th", "", "entries"));
  return h("table", "histogram", h("thead", "", head), h("tbody", "", rows));
}
