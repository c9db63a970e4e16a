// Colours C, C++ and Rust by their words alone. A wrong guess costs only a colour.

import { h } from "./dom.js";

const KEYWORDS = new Set(
  `as auto bool break case catch char class const constexpr continue default delete do double else
  enum extern false float fn for goto if impl in inline int let long loop match mod mut namespace new
  nullptr pub return self short signed sizeof static struct switch template this throw trait true try
  typedef typename union unsafe unsigned use using virtual void volatile where while`.split(/\s+/),
);

const TOKEN = /\/\/.*|\/\*.*?(?:\*\/|$)|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|^\s*#\s*\w+|\w+/g;

/** @param {string} token */
function tokenClass(token) {
  if (token.startsWith("/")) return "comment";
  if (/^["'\d]/.test(token)) return "literal";
  return KEYWORDS.has(token) || token.includes("#") ? "keyword" : null;
}

/**
 * The length of the comment that a line starts in.
 * @param {string} line
 * @param {boolean} isInComment
 */
function leadingComment(line, isInComment) {
  if (!isInComment) return 0;
  return line.includes("*/") ? line.indexOf("*/") + 2 : line.length;
}

/**
 * For each line, whether it starts inside a comment.
 * @param {string[]} lines
 */
export function commentStates(lines) {
  // An excerpt may begin in the middle of one.
  let isInside = lines.find((line) => /\/\*|\*\//.test(line))?.includes("/*") === false;
  return lines.map((line) => {
    const wasInside = isInside;
    const rest = line.slice(leadingComment(line, isInside));
    const last = (rest.includes("/*") && rest.match(TOKEN)?.at(-1)) || "";
    isInside = (isInside && !line.includes("*/")) || (/^\/\*/.test(last) && !last.endsWith("*/"));
    return wasInside;
  });
}

/**
 * @param {string} line
 * @param {boolean} isInComment
 * @returns {Child[]}
 */
export function highlighted(line, isInComment = false) {
  const start = leadingComment(line, isInComment);
  const rest = line.slice(start);
  const parts = /** @type {Child[]} */ ([start > 0 && h("span", "comment", line.slice(0, start))]);
  let end = 0;
  for (const { 0: token, index } of rest.matchAll(TOKEN)) {
    const kind = tokenClass(token);
    if (kind === null) continue;
    parts.push(rest.slice(end, index), h("span", kind, token));
    end = index + token.length;
  }
  return [...parts, rest.slice(end)];
}
