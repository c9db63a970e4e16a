// Makes reports with llheat, and opens them as files in headless Chromium.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { after, afterEach, before } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { launch } from "./chromium.js";

const HERE = dirname(fileURLToPath(import.meta.url));
export const EXAMPLES = join(HERE, "../../../examples");
const LLHEAT = process.env.LLHEAT_BINARY ?? join(HERE, "../../../target/debug/llheat");

/** Call it within `describe`. Each test fails if its page logs an error or asks for anything. */
export function sandbox(script) {
  const folder = mkdtempSync(join(tmpdir(), "llheat-page-"));
  const PATH = dirname(LLHEAT) + delimiter + process.env.PATH;
  const env = { ...process.env, PATH, LLHEAT_CLANG: "clang-22", LLHEAT_OUT: "" };
  const run = (commands) =>
    execFileSync("sh", ["-ec", commands], { cwd: folder, env, encoding: "utf8", stdio: "pipe" });
  let browser;
  const faults = [];

  before(async () => {
    cpSync(join(HERE, "inputs"), folder, { recursive: true });
    run(script);
    browser = await launch();
  });
  afterEach(async () => {
    for (const context of browser.contexts()) await context.close();
    assert.deepEqual(faults.splice(0), []);
  });
  after(async () => {
    await browser?.close();
    rmSync(folder, { recursive: true });
  });

  async function open(address, options = {}) {
    const [file, hash = ""] = address.split("#");
    const url = pathToFileURL(join(folder, file)).href;
    const page = await browser.newPage({ viewport: { width: 1440, height: 860 }, ...options });
    page.setDefaultTimeout(60_000);
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("console", (message) => faults.push(message.text()));
    page.on("dialog", (dialog) => (faults.push(dialog.message()), dialog.dismiss()));
    page.on("request", (it) => it.url().startsWith(url) || faults.push(`asked for ${it.url()}`));
    await page.goto(`${url}#${hash}`);
    if (file.endsWith(".html")) await settled(page);
    return page;
  }
  return { folder, run, open };
}

/** Waits until the view that the address names is drawn. */
export async function settled(page) {
  await page.waitForSelector("h1");
  await page.evaluate(async () => {
    for (let frame = 0; frame < 2; frame++) await new Promise(requestAnimationFrame);
  });
}

/** The text of each element, with single spaces between its parts. */
export async function texts(page, selector) {
  await settled(page);
  const found = await page.locator(selector).allInnerTexts();
  return found.map((text) => text.replace(/\s+/g, " ").trim());
}

/** Follows the link of that name within `scope`. */
export async function follow(page, scope, name) {
  await page.locator(scope).getByRole("link", { name }).first().click();
  await settled(page);
}

export async function press(page, ...keys) {
  for (const key of keys) {
    await page.keyboard.press(key);
    await settled(page);
  }
}

export function hashOf(page) {
  return page.evaluate(() => location.hash);
}

export const ROWS = ".rows > .row";
export const CURSOR = ".rows > .line[aria-selected=true]";
