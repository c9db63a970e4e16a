; What compilers rarely write.
@0 = global i32 0
@1 = alias void (), ptr @3
@2 = ifunc void (), ptr @resolve

declare i64 @llvm.expect.i64(i64, i64)
declare i1 @llvm.expect.i1(i1, i1)
declare fastcc float @"odd \22name\FF"(float) cold

define private void @3() {
  call void @1()
  call void @2()
  call void @3() [ "deopt"(i32 1) ]
  call void dso_local_equivalent @3()
  call void no_cfi @3()
  call void null() noreturn
  call void inttoptr (i64 64 to ptr)(ptr @0) nounwind
  call void getelementptr (i8, ptr @3, i64 1)(ptr @0) cold
  %1 = notail call fast fastcc float @"odd \22name\FF"(float 1.0)
  ret void
}

define linkonce ptr @resolve() !prof !0 { ret ptr null }

; Each value is used further up than it is defined.
define void @backwards(ptr %p, i32, { i8, [2 x ptr] } %s, <2 x ptr> %v) !prof !1 {
  br label %define
use:
  %moved = freeze ptr %late
  %a = icmp eq ptr %moved, %p
  br i1 %a, label %2, label %use, !prof !2
2:
  call void %late()
  %loaded = load i96, ptr %late
  %b = icmp sgt i96 %loaded, -1
  br i1 %b, label %3, label %use, !prof !3
3:
  %c = icmp ne ptr %late, %p
  br i1 %c, label %member, label %use
member:
  %inner = extractvalue { i8, [2 x ptr] } %s, 1, 0
  %d = icmp eq ptr %inner, %p
  br i1 %d, label %element, label %use
element:
  %shifted = getelementptr i8, <2 x ptr> %v, i64 1
  %first = extractelement <2 x ptr> %shifted, i32 0
  %e = icmp eq ptr %first, %p
  br i1 %e, label %exchange, label %use
exchange:
  %pair = cmpxchg ptr %late, ptr %late, ptr %p seq_cst seq_cst
  %seen = extractvalue { ptr, i1 } %pair, 0
  %f = icmp eq ptr %seen, %p
  br i1 %f, label %flag, label %use
flag:
  %g = icmp eq i1 %f, false
  br i1 %g, label %guess, label %use
guess:
  %h = call i64 @llvm.expect.i64(i64 ptrtoint (ptr @0 to i64), i64 1)
  %i = icmp eq i64 %h, 0
  br i1 %i, label %direct, label %use
direct:
  %j = call i1 @llvm.expect.i1(i1 %i, i1 false)
  br i1 %j, label %folded, label %use
folded:
  br i1 trunc (i64 add (i64 1, i64 ptrtoint (ptr @0 to i64)) to i1), label %always, label %use
always:
  br i1 true, label %define, label %use
define:
  %late = va_arg ptr %p, ptr
  br label %use
}

!0 = !{!"function_entry_count", i64 -1}
!1 = !{!"function_entry_count", i64 5000000000}
!2 = !{!"branch_weights", i32 -1, i32 -2147483648}
!3 = !{!"branch_weights", !"expected", i32 1, i32 2000}
