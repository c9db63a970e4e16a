// The views of timings and of perf profiles, and the comparison with a baseline.

import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { CURSOR, ROWS, follow, hashOf, press, sandbox, settled, texts } from "./browser.js";

/** Each frame's name and its width in percent. */
async function frames(page) {
  await settled(page);
  const describeFrame = (box) => `${box.ariaLabel} ${Math.round(parseFloat(box.style.width))}`;
  const all = await page.locator(".frame").all();
  return (await Promise.all(all.map((frame) => frame.evaluate(describeFrame)))).join(", ");
}

describe("a page of times", () => {
  const { open, run } = sandbox(`
    llheat report new.folded passes.txt -o report.html
    llheat report new.folded --baseline old.folded -o compared.html`);

  it("lists passes without their wrappers", async () => {
    const page = await open("report.html#passes");
    assert.match((await texts(page, ROWS))[0], /^60\.0% InstCombinePass .*600\.0 ms/);
    await page.getByRole("searchbox").fill("adaptor");
    assert.deepEqual(await texts(page, ROWS), []);
  });

  it("zooms the flame graph by pointer and by key", async () => {
    const page = await open("report.html#flame");
    const whole = "all 100, main 100, emit 60, parse 40, write 50, lex 10, lex 30";
    assert.equal(await frames(page), whole);
    await page.getByRole("treeitem", { name: "parse" }).click();
    await page.reload();
    assert.equal(await frames(page), "all 100, main 100, parse 100, lex 75");
    await press(page, "Backspace", "ArrowDown", "Enter");
    assert.equal(await frames(page), "all 100, main 100, emit 100, write 83, lex 17");
    await press(page, "Escape");
    assert.equal(await hashOf(page), "#flame");
  });

  it("leads from a function's self time to its frames", async () => {
    const page = await open("report.html#samples?q=lex");
    await follow(page, ".detail", "Flame graph");
    assert.deepEqual(await texts(page, ".frame.found"), ["lex", "lex"]);
    assert.deepEqual(await texts(page, "[role=status]"), ["40.0% of the profile"]);
  });

  it("colours frames by their change in cost, not in share", async () => {
    const page = await open("compared.html#flame");
    const paint = (name) => page.getByRole("treeitem", { name }).getAttribute("class");
    assert.match(await paint("write"), /more-3/);
    assert.match(await paint("parse"), /change-none/);
    await page.getByRole("treeitem", { name: "write" }).hover();
    assert.match((await texts(page, ".frame-facts"))[0], /baseline 100 change \+400 \+400\.0%/);
    await page.getByRole("button", { name: "Baseline" }).click();
    assert.match(await frames(page), /check 25/);
    assert.match(await paint("check"), /less-3/);
  });

  it("ranks the changes of each kind of input", async () => {
    run(`llheat run --out ten triangle.c -- 10
      llheat run --out twenty triangle.c -- 20
      llheat report twenty new.folded --baseline ten --baseline old.folded -o both.html`);
    const page = await open("both.html#changes");
    assert.match((await texts(page, ROWS))[0], /^triangle .*triangle\.c:6 /);
    await follow(page, ".detail", "Show in this run");
    assert.match(
      (await texts(page, ROWS)).join("\n"),
      /^\S+ triangle triangle\.c:6 20 190 9\.5 19$/,
    );
    await follow(page, "nav", "Changes");
    await follow(page, ".tabs", "Samples");
    const rows = await texts(page, ROWS);
    assert.match(rows[0], /^write inferred 100 500 \+400 \+400\.0%/);
    assert.match(rows[1], /^check vanished/);
  });

  it("annotates the hot loop of a real profile", async () => {
    run(`clang-22 -O1 -g -fno-inline triangle.c -o spin
      llheat record -- ./spin 15000
      llheat report perf.data -o perf.html`);
    const page = await open("perf.html#samples?q=triangle");
    await press(page, "Enter");
    assert.deepEqual(await texts(page, ".pane-head .name"), ["triangle"]);
    assert.ok((await texts(page, ".origin")).includes("triangle.c:7sink += square(j);"));
    assert.equal(await page.locator(".listing .chip.loop").count(), 2);
    const shares = (await texts(page, ".listing .margin")).map((text) => parseFloat(text) || 0);
    assert.ok(Math.abs(shares.reduce((sum, share) => sum + share) - 100) < 1, `${shares}`);
    assert.equal(parseFloat((await texts(page, CURSOR))[0]), Math.max(...shares));
    await follow(page, ".listing", "square");
    assert.deepEqual(await texts(page, ".pane-head .name"), ["square"]);
  });
});
