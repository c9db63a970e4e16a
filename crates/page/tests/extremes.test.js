// Inputs that are large, odd or partly missing.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { ROWS, press, sandbox, texts } from "./browser.js";
import { manyLoops } from "./many-loops.js";

const MARKUP = "</script><img src=x onerror=alert(2)>&lt;";

describe("a page of extremes", () => {
  const { folder, open, run } = sandbox("llheat run markup.c");
  const write = (name, text) => writeFileSync(join(folder, name), text);

  it("shows markup in names, paths and source as text, in every view", async () => {
    write("<img src=x>.folded", "main;<img src=x onerror=alert(3)> 5\n");
    run(`llheat report llheat-out *img*.folded --baseline old.folded --title '</title>${MARKUP}'`);
    const page = await open("report.html");
    assert.deepEqual(await texts(page, "h1"), [`</title>${MARKUP}`]);
    const seen = [];
    for (const view of await page.locator("nav a").all()) {
      await view.click();
      seen.push(...(await texts(page, "main")));
      assert.equal(await page.locator("img, body script, .code b").count(), 0);
    }
    const comment = '// </script><img src=x onerror="alert(1)"><!-- &amp;';
    for (const text of [MARKUP, comment, "<b>bold</b>", "<img src=x>.folded"]) {
      assert.ok(seen.join().includes(text), text);
    }
  });

  it("keeps such a name text in a graph's own SVG", async () => {
    run("llheat blocks --function '*img*' --format svg > graph.svg");
    const page = await open("graph.svg");
    assert.equal(await page.title(), `${MARKUP} in markup`);
    assert.equal(await page.locator("img, script, parsererror").count(), 0);
  });

  it("has a policy that allows no request", async () => {
    run("llheat report -o plain.html");
    const page = await open("plain.html");
    const policy = await page.locator("meta[http-equiv]").getAttribute("content");
    const sources = policy.match(/-src [^;]*/g).map((rule) => rule.replace(/'sha256-.*'/, "hash"));
    assert.match(policy, /^default-src 'none';/);
    assert.deepEqual(sources, ["-src 'none'", "-src hash", "-src hash", "-src data:"]);
  });

  it("says why source is missing, and still shows its counts", async () => {
    run(`cp triangle.c gone.c
      llheat run --out lone gone.c -- 20
      rm gone.c
      llheat report lone -o lone.html`);
    const page = await open("lone.html#source");
    assert.match((await texts(page, ".notice"))[0], /gone\.c is left out: it cannot be read/);
    assert.ok((await texts(page, ".line")).includes("190 7"));
    await page.getByRole("link", { name: "Left out: 1 note" }).click();
    assert.match((await texts(page, ".notes")).join(), /gone\.c.*Passes needs/);
  });

  it("shows and sorts counts past 2^53 to the last digit", async () => {
    const define = (name, at) => `define void @${name}() !prof !${at} {\n  ret void\n}\n`;
    const count = (value, at) => `!${at} = !{!"function_entry_count", i64 ${value}}\n`;
    const counts = ["9007199254740992", "9007199254740993"];
    write("huge.ll", [...["less", "more"].map(define), ...counts.map(count)].join(""));
    run("llheat report huge.ll -o huge.html");
    const page = await open("huge.html#functions?sort=-entries");
    const rows = await texts(page, ROWS);
    assert.match(rows[0], /less .*9,007,199,254,740,992/);
    assert.match(rows[1], /more .*9,007,199,254,740,993/);
  });

  it("draws the hot part of a function with thousands of blocks", async () => {
    const cases = Array.from({ length: 2000 }, (_, n) => `case ${n}: sink += ${n}; break;`);
    const body = `for (int i = 0; i < 9000; i++) switch (i % 2 ? 1234 : i % 600) {${cases.join("\n")}}`;
    write("wide.c", `volatile int sink;\nint main(void) { ${body} }\n`);
    run("llheat run --cflags -O0 --out wide wide.c && llheat report wide -o wide.html");
    const page = await open("wide.html#graph");
    assert.match((await texts(page, ".extent"))[0], /^The hottest 40 of 2,0\d\d blocks/);
    assert.equal(await page.locator(".block", { hasText: "4,500 · L1236" }).count(), 1);
    await page.getByRole("button", { name: "Hottest 200" }).click();
    assert.equal(await page.locator(".block").count(), 200);
  });

  it("holds 100,000 loops with only those in sight in the document", async () => {
    write("many.ll", manyLoops(100_000));
    run("llheat report many.ll -o many.html");
    const page = await open("many.html#loops");
    await page.getByRole("button", { name: "Iterations" }).click();
    assert.match((await texts(page, ROWS))[0], / 1 100,000 100,000\.0 /);
    await page.locator(".list").evaluate((list) => list.scrollTo(0, list.scrollHeight / 2));
    assert.ok((await texts(page, ROWS)).some((row) => row.includes(" 50,000 ")));
    await press(page, "End");
    const rows = await texts(page, ROWS);
    assert.match(rows.at(-1), / 1 1 1\.0 /);
    assert.ok(rows.length < 50);
  });
});
