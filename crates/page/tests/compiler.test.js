// The views of machine code, of comparisons and audits, and of traces; also in Firefox.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { describe, it } from "node:test";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";
import {
  CURSOR,
  EXAMPLES,
  ROWS,
  follow,
  hashOf,
  press,
  sandbox,
  settled,
  texts,
} from "./browser.js";

describe("a page of what the compiler made", () => {
  const { folder, open, run } = sandbox(`
    cp '${EXAMPLES}/kernels.c' '${EXAMPLES}/shift.c' .
    llheat compare --old clang-22 --new 'clang-22 -fno-vectorize' kernels.c
    llheat report llheat-compare -o compared.html
    llheat run --machine --time kernels.c
    llheat audit shift.c
    for level in 1 2; do llheat passes --out O$level --granularity 0 --build "cc -O$level -c kernels.c triangle.c"; done
    llheat report llheat-out llheat-audit O2 new.folded --baseline O1 --baseline old.folded -o all.html`);

  it("leads from a loop's copies to its assembly, and from there to its source", async () => {
    const page = await open("all.html#loops?q=axpy");
    assert.match((await texts(page, ".head"))[0], /^Time Loop Share Vector /);
    assert.match((await texts(page, ".small tbody tr"))[0], /^vector 8 10,240,000 /);
    await follow(page, ".detail", "Assembly");
    assert.match((await texts(page, CURSOR))[0], /^10\.2M \d+ movups/);
    await page.getByRole("searchbox", { name: "Find" }).fill("kernels.c:4 ");
    assert.match((await texts(page, CURSOR))[0], /^kernels\.c:4/);
    await follow(page, CURSOR, "kernels.c:4");
    assert.match(await hashOf(page), /^#source\?.*line=4/);
  });

  it("charts the summary of trips, and filters by numbers", async () => {
    const page = await open("all.html#trips");
    const [, , , , , , , upTo1024] = JSON.parse(run("llheat loops --summary --format json")).rows;
    const share = (upTo1024.entries_share * 100).toFixed(1);
    assert.equal((await texts(page, ".columns a"))[7], `${share}% ≤ 1,024`);
    await follow(page, "nav", "Loops");
    const conditions = page.getByRole("textbox", { name: "Conditions" });
    await conditions.fill("entries >= 20k, vector < 50%");
    assert.deepEqual(await texts(page, `${ROWS} .name`), ["dot"]);
    await conditions.fill("entires > 1");
    assert.equal(await conditions.getAttribute("aria-invalid"), "true");
  });

  it("gives a change its reason and both sides' assembly", async () => {
    const page = await open("compared.html#changes");
    assert.match((await texts(page, ROWS))[0], /^axpy kernels\.c:4 vector share 97% → 0%/);
    await press(page, "Enter");
    assert.match((await texts(page, ".instruction.gone")).join(), /mulps/);
    assert.match((await texts(page, ".instruction:nth-child(6)")).join(), /mulss/);
    await page.goBack();
    await follow(page, ".tabs", "Programs");
    assert.match((await texts(page, ".caption"))[0], /geometric mean \+\d/);
  });

  it("shows an audit's passes and blocks", async () => {
    const page = await open("all.html#audit");
    assert.match((await texts(page, ROWS))[0], /loop-vectorize shift .* guess$/);
    assert.ok((await texts(page, ".small tr")).some((row) => /^vector\.body .* 0$/.test(row)));
  });

  it("gives a pass the files and functions that the table has", async () => {
    const page = await open("all.html#passes?is=InstSimplifyPass");
    assert.deepEqual(await texts(page, `${ROWS} .name`), ["InstSimplifyPass"]);
    const names = (by) => {
      const { rows } = JSON.parse(
        run(`llheat passes O2 --pass InstSimplifyPass --by ${by} --format json`),
      );
      return rows.map((row) =>
        row.name
          .split("/")
          .at(-1)
          .replace(/\.json$/, ""),
      );
    };
    const listed = await texts(page, ".related a .name");
    assert.deepEqual(listed.toSorted(), [...names("file"), ...names("function")].toSorted());
    await follow(page, ".detail", "Change");
    assert.deepEqual(await texts(page, ".detail h2"), ["InstSimplifyPass"]);
    await follow(page, ".tabs", "By function");
    await follow(page, ".detail", "Show in this run");
    assert.equal((await texts(page, ROWS)).length, 1);
  });

  it("searches the flame graph by the widths shown, and Back undoes a zoom", async () => {
    const page = await open("all.html#flame?widths=baseline");
    await page.getByRole("searchbox").fill("check ");
    assert.deepEqual(await texts(page, "[role=status]"), ["25.0% of the baseline"]);
    await press(page, "Enter");
    assert.deepEqual(await texts(page, ".frame[aria-selected]"), ["check"]);
    await page.getByRole("treeitem", { name: "parse" }).click();
    await page.goBack();
    assert.equal(await hashOf(page), "#flame?widths=baseline&q=check+");
  });

  it("finds an inlined function inside its host", async () => {
    run(
      "clang-22 -O2 -g triangle.c -o spin; llheat record -- ./spin 25000; llheat report perf.data -o perf.html",
    );
    const page = await open("perf.html#samples?is=square");
    assert.match((await texts(page, ROWS))[0], /square inlined/);
    await follow(page, ".detail", "Assembly");
    assert.match((await texts(page, ".foot"))[0], /square triangle\.c:\d+, inlined into /);
    const address = (await texts(page, `${CURSOR} .line-number`))[0];
    await press(page, "Home");
    await page.getByRole("searchbox", { name: "Find" }).fill(`0x${address} `);
    assert.deepEqual(await texts(page, `${CURSOR} .line-number`), [address]);
  });

  it("cuts neither the current view nor a number on a phone", async () => {
    const page = await open("compared.html#changes", { viewport: { width: 420, height: 760 } });
    const overflow = (list) => list.scrollWidth - list.clientWidth;
    assert.equal(await page.locator(".list").evaluate(overflow), 0);
    await page.evaluate(() => (location.hash = "notes"));
    await settled(page);
    const { x, width } = await page.locator("nav [aria-current=page]").boundingBox();
    assert.ok(x >= 0 && x + width <= 420, `${x}`);
  });

  it("shows every view in Firefox too", async () => {
    const onPath = () =>
      execFileSync("sh", ["-c", "command -v firefox-esr || command -v firefox"], {
        encoding: "utf8",
      });
    const browser = await puppeteer.launch({
      browser: "firefox",
      executablePath: process.env.FIREFOX ?? onPath().trim(),
    });
    try {
      const [page, faults, seen] = [await browser.newPage(), [], []];
      page.on("pageerror", (error) => faults.push(error.message));
      await page.setViewport({ width: 1440, height: 860 });
      await page.goto(pathToFileURL(join(folder, "all.html")).href);
      await settled(page);
      for (const link of await page.$$("nav a")) {
        await link.click();
        await settled(page);
        const parts = await page.$$eval(
          "main :is(.rows > *, .frame, .tile, .columns a, svg g, li)",
          (all) => all.length,
        );
        seen.push(`${await page.$eval("h1", (title) => title.textContent)} ${parts > 0}`);
      }
      assert.deepEqual(faults, []);
      assert.ok(seen.length >= 15 && seen.every((view) => view.endsWith(" true")), `${seen}`);
    } finally {
      await browser.close();
    }
  });
});
