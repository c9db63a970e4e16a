// For `cargo xtask bench report`: `ir COUNT` prints IR with so many loops, and `time PAGE` prints as
// JSON how many milliseconds a page takes to open, to sort its loops and to scroll them.

import { pathToFileURL } from "node:url";
import { launch } from "./chromium.js";
import { manyLoops } from "./many-loops.js";

const ROUNDS = 3;

/** Runs in the page. Each time ends with the frame that shows the result. */
async function measureInPage() {
  const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const timed = async (act) => {
    const start = performance.now();
    act();
    await painted();
    return performance.now() - start;
  };
  while (!document.querySelector(".rows > .row")) await painted();
  await painted();
  const open = performance.now();
  const sorts = [];
  for (const head of document.querySelectorAll(".head button")) {
    sorts.push(await timed(() => head.click()));
  }
  const list = document.querySelector(".list");
  // A frame lasts whole ticks of the display's clock. Its work starts with the scroll event.
  const [frames, works] = [[], []];
  let scrolledAt = 0;
  addEventListener("scroll", () => (scrolledAt = performance.now()), { capture: true });
  for (let step = 0; step < 100; step++) {
    frames.push(await timed(() => list.scrollBy(0, 400)));
    works.push(performance.now() - scrolledAt);
  }
  const [scroll, work] = [frames, works].map((times) => times.sort((a, b) => a - b)[94]);
  return { open, sort: Math.max(...sorts), scroll, work };
}

async function time(file) {
  const browser = await launch();
  const least = {};
  for (let round = 0; round < ROUNDS; round++) {
    const page = await browser.newPage({ viewport: { width: 1440, height: 860 } });
    await page.goto(`${pathToFileURL(file)}#loops`, { waitUntil: "commit" });
    for (const [name, value] of Object.entries(await page.evaluate(measureInPage))) {
      least[name] = Math.min(least[name] ?? Infinity, value);
    }
    await page.close();
  }
  await browser.close();
  return JSON.stringify(least);
}

const [task, operand] = process.argv.slice(2);
console.log(task === "ir" ? manyLoops(Number(operand)) : await time(operand));
