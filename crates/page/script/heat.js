// The colour scales. Each step is a class, which the theme gives a fill and an ink.

import { h, styled } from "./dom.js";
import { percent } from "./format.js";

const HEAT_STEPS = 9;
const CHANGE_STEPS = 3;

/** @param {number | null} heat From 0 to 1, or null for what never ran. */
export function heatClass(heat) {
  return heat === null ? "heat-none" : `heat-${Math.round(heat * (HEAT_STEPS - 1))}`;
}

/**
 * Counts span many powers of ten, so heat goes by their logarithms.
 * @param {Count | null} value
 * @param {Count | null} most
 * @param {number} decades How far below `most` the scale ends.
 */
export function heatOf(value, most, decades) {
  if (!Number(value)) return null;
  return Math.min(1, Math.max(0, 1 + Math.log10(Number(value) / Number(most)) / decades));
}

/** @param {number} change From -1 to 1. */
export function changeClass(change) {
  const step = Math.min(CHANGE_STEPS, Math.round(Math.abs(change) * CHANGE_STEPS));
  return step === 0 ? "change-none" : `${change > 0 ? "more" : "less"}-${step}`;
}

/**
 * @param {string} low
 * @param {string[]} classes
 * @param {string} high
 */
function scaleLegend(low, classes, high) {
  const steps = classes.map((name) => h("i", name));
  return h("span", "legend", low, h("span", "scale", steps), high);
}

export function heatLegend(low = "cold", high = "hot") {
  const heats = Array.from({ length: HEAT_STEPS }, (_, step) => step / (HEAT_STEPS - 1));
  return scaleLegend(low, heats.map(heatClass), high);
}

export function changeLegend() {
  const changes = Array.from({ length: 2 * CHANGE_STEPS + 1 }, (_, at) => at / CHANGE_STEPS - 1);
  return scaleLegend("cheaper", changes.map(changeClass), "dearer");
}

/**
 * @param {number} length From 0 to 1.
 * @param {string} paint A class.
 */
export function bar(length, paint) {
  const width = length > 0 ? `max(2px, ${100 * Math.min(1, length)}%)` : "0";
  return h("span", "bar", styled(h("i", paint), { width }));
}

/**
 * A percentage beside a bar that is full at `most`.
 * @param {number | null} share
 * @param {number} most
 */
export function shareBar(share, most) {
  const length = share && most ? share / most : 0;
  const paint = heatClass(0.35 + 0.55 * Math.sqrt(Math.min(1, length)));
  return h("span", "share", h("span", "number", percent(share)), bar(length, paint));
}

/**
 * @template R
 * @param {R[]} rows
 * @param {(row: R) => Count | null} value
 */
export function largest(rows, value) {
  return rows.reduce((most, row) => Math.max(most, Number(value(row))), 0);
}
