/** IR with ten loops in each function. The nth loop of all is entered once and goes round n times. */
export function manyLoops(count) {
  const lines = [];
  for (let first = 1; first <= count; first += 10) {
    lines.push(`define void @f${first}(i1 %c) !prof !0 {`, "entry:", `  br label %l${first}`);
    for (let n = first; n < first + 10; n++) {
      lines.push(`l${n}:`, `  br i1 %c, label %l${n}, label %l${n + 1}, !prof !${n}`);
    }
    lines.push(`l${first + 10}:`, "  ret void", "}");
  }
  lines.push('!0 = !{!"function_entry_count", i64 1}');
  for (let n = 1; n <= count; n++) lines.push(`!${n} = !{!"branch_weights", i32 ${n - 1}, i32 1}`);
  return `${lines.join("\n")}\n`;
}
