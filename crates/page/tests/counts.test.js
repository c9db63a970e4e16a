// The views of a recording. With 20 as its argument, triangle.c's inner loop is entered 20 times,
// with one trip of each length from 0 to 19, which makes 190 iterations.

import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { CURSOR, ROWS, follow, hashOf, press, sandbox, texts } from "./browser.js";

describe("a recording's page", () => {
  const { open, run } = sandbox(`
    llheat run --cflags -O0 triangle.c -- 20
    llheat report -o report.html`);

  it("lists loops with their counts and trips", async () => {
    const page = await open("report.html#loops");
    const rows = (await texts(page, ROWS)).map((row) => row.replace(/^\S+ /, ""));
    assert.deepEqual(rows, [
      "triangle triangle.c:6 20 190 9.5 19",
      "triangle triangle.c:5 1 20 20.0 20",
      "unused triangle.c:9 0 0 – –",
    ]);
    const each = Array.from({ length: 17 }, (_, trip) => `${trip} 1`);
    assert.deepEqual(await texts(page, ".histogram tbody tr"), [...each, "17–32 3"]);
  });

  it("sorts either way with unknowns last, and searches", async () => {
    const page = await open("report.html#loops");
    const places = () => texts(page, `${ROWS} .below`);
    await page.getByRole("button", { name: "Mean" }).click();
    assert.deepEqual(await places(), ["triangle.c:5", "triangle.c:6", "triangle.c:9"]);
    await page.getByRole("button", { name: "Mean" }).click();
    assert.deepEqual(await places(), ["triangle.c:6", "triangle.c:5", "triangle.c:9"]);
    await page.getByRole("searchbox").fill("UNUSED c:9");
    assert.deepEqual(await places(), ["triangle.c:9"]);
    await page.getByRole("searchbox").fill("nowhere");
    assert.ok(await page.getByText("Nothing matches").isVisible());
  });

  it("keeps the view in the address, through a reload and the back button", async () => {
    const page = await open("report.html#loops?sort=-entries&q=c%3A");
    await press(page, "ArrowDown");
    assert.equal(await hashOf(page), "#loops?sort=-entries&q=c%3A&row=1");
    await follow(page, ".detail", "Source");
    await page.goBack();
    await page.reload();
    assert.match((await texts(page, `${ROWS}[aria-selected=true]`))[0], /triangle\.c:5/);
    assert.match((await texts(page, ROWS))[0], /unused/);
  });

  it("shrugs off an address that names nothing", async () => {
    const page = await open("report.html#nowhere");
    for (const view of ["loops", "calls", "source", "graph"]) {
      const query = "row=99&sort=x&file=-1&line=999&graph=1e9&loop=x&level=7&in=99&program=%";
      await page.evaluate((hash) => (location.hash = hash), `${view}?${query}`);
      assert.ok((await texts(page, ROWS)).length > 0, view);
    }
  });

  it("leads from a loop to its source, its graph and back", async () => {
    const page = await open("report.html");
    await follow(page, ".top", "triangle.c:6");
    await follow(page, ".detail", "Source");
    const line = "210 6 for (int j = 0; j < i; j++)↻ 20 × 9.5 (0 to 19)";
    assert.deepEqual(await texts(page, CURSOR), [line]);
    await follow(page, ".listing", "↻ 1 × 20");
    assert.equal(await hashOf(page), "#loops?row=1");
    await follow(page, ".detail", "Graph");
    assert.equal(await page.locator(".ring:not(.key)").count(), 2);
    // The outer loop is all but the entry and the return; the inner has a test, a body and a step.
    assert.equal(await page.locator(".block.outside").count(), 2);
    await page.getByRole("button", { name: "line 6" }).click();
    assert.equal(await page.locator(".halo").count(), 3);
    await follow(page, ".graph", "190 · L7");
    assert.deepEqual(await texts(page, CURSOR), ["190 7 sink += square(j);"]);
  });

  it("lists calls, and leads from a function to its callers", async () => {
    const page = await open("report.html#functions?q=square");
    await follow(page, ".detail", "Callers");
    const rows = await texts(page, ROWS);
    assert.equal(rows.length, 1);
    assert.match(rows[0], /^190 hot triangle triangle\.c:7 square .* inline$/);
    await page.getByRole("button", { name: "to square" }).click();
    assert.equal((await texts(page, ROWS)).length, 3);
  });

  it("works by keyboard alone", async () => {
    const page = await open("report.html");
    await press(page, "]", "/");
    await page.keyboard.type("triangle.c:5");
    await press(page, "Enter", "Enter");
    assert.equal(await hashOf(page), "#source?file=0&line=5");
    await press(page, "ArrowUp", "Enter");
    assert.deepEqual(await texts(page, "h1"), ["Control flow"]);
    await press(page, "?");
    assert.ok(await page.getByRole("dialog").isVisible());
  });

  it("has a row for each program of a suite", async () => {
    run("llheat run --out second markup.c && llheat report llheat-out second -o suite.html");
    const page = await open("suite.html");
    assert.equal((await texts(page, ".suite tbody tr")).length, 2);
    await page.locator(".suite").getByRole("link", { name: "markup", exact: true }).click();
    assert.deepEqual(await texts(page, ".tally"), ["1 of 4 loops"]);
  });

  it("follows the system's theme until told otherwise, with scales that need no hue", async () => {
    const page = await open("report.html", { colorScheme: "dark" });
    for (const direction of [1, -1]) {
      const steps = await page.evaluate(scaleLuminances);
      steps.forEach(([fill, ink], at) => {
        const contrast = (Math.max(fill, ink) + 0.05) / (Math.min(fill, ink) + 0.05);
        assert.ok(contrast >= 4.5, `step ${at} has a contrast of ${contrast}`);
      });
      const heats = steps.slice(0, 9).map(([fill]) => direction * fill);
      assert.ok(
        heats.every((heat, at) => at === 0 || heat > heats[at - 1]),
        `${heats}`,
      );
      await press(page, "t");
    }
  });
});

/** Runs in the page. The luminances of each step's fill and ink, as WCAG 2 defines them. */
function scaleLuminances() {
  const heats = Array.from({ length: 9 }, (_, step) => `heat-${step}`);
  const changes = [1, 2, 3].flatMap((step) => [`more-${step}`, `less-${step}`]);
  const linear = (part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
  return [...heats, ...changes].map((className) => {
    document.body.className = className;
    return ["--fill", "--on-fill"].map((name) => {
      const parts = getComputedStyle(document.body).getPropertyValue(name).match(/\w\w/g);
      const [red, green, blue] = parts.map((part) => linear(parseInt(part, 16) / 255));
      return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
    });
  });
}
