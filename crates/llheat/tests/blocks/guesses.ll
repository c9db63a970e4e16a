declare void @abort() noreturn
declare void @complain() cold
declare void @work()

define void @tests(ptr %p, i32 %n) {
entry: ; 1
  %is.null = icmp eq ptr %p, null
  br i1 %is.null, label %null, label %other
null: ; 3/8
  br label %join
other: ; 5/8
  br label %join
join: ; 1
  %is.negative = icmp slt i32 %n, 0
  br i1 %is.negative, label %negative, label %exit
negative: ; 3/8
  br label %exit
exit: ; 1
  ret void
}

define void @unlikely(i1 %c) personality ptr null {
entry: ; 1
  br i1 %c, label %cold, label %join
cold: ; 1/17
  call void @complain()
  br label %join
join: ; 1
  invoke void @work() to label %next unwind label %pad
pad: ; 1/1048577
  %caught = landingpad i32 cleanup
  br label %next
next: ; 1
  br i1 %c, label %doomed, label %exit
doomed: ; 1/1048577
  call void @abort()
  unreachable
exit: ; 1048576/1048577
  ret void
orphan: ; 0
  ret void
}

define void @endless(i1 %c) {
entry: ; 1
  br i1 %c, label %spin, label %exit, !prof !0
spin: ; unbounded
  br label %spin
exit: ; 3/4
  ret void
}

; Weights that are odds and not counts: the counts are rounded, and the frequencies are not.
define void @odds(i1 %c) !prof !1 {
entry: ; 1
  br i1 %c, label %body, label %exit, !prof !0
body: ; 25
  br i1 %c, label %body, label %exit, !prof !2
exit: ; 1
  ret void
}

!0 = !{!"branch_weights", i32 100, i32 300}
!1 = !{!"function_entry_count", i64 2}
!2 = !{!"branch_weights", i32 990, i32 10}
