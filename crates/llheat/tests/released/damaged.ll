; More leaves the loop's body than came in.
define void @f(i1 %c) !prof !0 {
entry:
  br i1 %c, label %loop, label %end, !prof !1
loop:
  br i1 %c, label %loop, label %end, !prof !2
end:
  ret void
}
!0 = !{!"function_entry_count", i64 100}
!1 = !{!"branch_weights", i32 60, i32 40}
!2 = !{!"branch_weights", i32 500, i32 90}
