; Each kind of !prof that a call can have.

declare void @callee()

define void @caller(ptr %pointer) personality ptr null !dbg !3 !annotation !6 {
  call void @callee(), !prof !7, !dbg !5
  call void %pointer(), !prof !8
  call void @callee(), !prof !9
  invoke void @callee() to label %done unwind label %pad, !prof !7
done:
  ret void
pad:
  %caught = landingpad i32 cleanup
  ret void
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}

!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C99, file: !2)
!2 = !DIFile(filename: "a.c", directory: "/")
!3 = distinct !DISubprogram(name: "caller", file: !2, line: 1, type: !10, spFlags: DISPFlagDefinition, unit: !1)
!4 = !DILexicalBlockFile(scope: !3, file: !2, discriminator: 6)
!5 = !DILocation(line: 2, scope: !4)
!6 = !{!"instr_prof_hash_mismatch"}
!7 = !{!"branch_weights", i32 7}
; The last target has been promoted.
!8 = !{!"VP", i32 0, i64 100, i64 -7, i64 60, i64 8, i64 30, i64 9, i64 -1}
; Sizes of a memcpy, not targets.
!9 = !{!"VP", i32 1, i64 100, i64 16, i64 100}
!10 = !DISubroutineType(types: !{})
