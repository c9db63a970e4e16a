; What counted code calls. Words in capitals are filled in for each module.
; The slow paths preserve registers, so that a function pays for them only when it takes them.

; The runtime defines these. They are not hidden here, or an unused one would reach the linker as
; a symbol that is not thread-local.
@llheat.slab = external dso_local thread_local global $POINTER, align 8
@llheat.epoch = external dso_local thread_local global i64, align 8

declare hidden $POINTER @__llheat_attach_thread() nounwind
declare hidden void @__llheat_early() nounwind
declare hidden void @__llheat_ending() nounwind
declare hidden void @__llheat_resumed() nounwind
declare hidden void @__llheat_confining() nounwind
declare hidden void @__llheat_sandboxing() nounwind
declare hidden void @__llheat_forked(i64) nounwind
declare hidden void @__llheat_vforked(i64) nounwind

define internal preserve_mostcc void @llheat.attach() nounwind noinline cold {
  %slab = call $POINTER @__llheat_attach_thread()
  ret void
}

; This thread's counters for the module. Optimised code has the same in assembly.
define internal $POINTER @llheat.counters() nounwind alwaysinline {
entry:
  %first = load $POINTER, $POINTER_TO_POINTER @llheat.slab$THREAD_ACCESS
  %is.attached = icmp ne $POINTER %first, null
  br i1 %is.attached, label %done, label %attach, $LIKELY
attach:
  call preserve_mostcc void @llheat.attach()
  br label %done
done:
  %slab = load $POINTER, $POINTER_TO_POINTER @llheat.slab$THREAD_ACCESS
  %bytes = load i64, $POINTER $OFFSET$THREAD_ACCESS
  %words = lshr exact i64 %bytes, 3
  %counters = getelementptr inbounds i64, $POINTER %slab, i64 %words
  ret $POINTER %counters
}

; The same for code that may change threads, where not even the variable's address may be kept.
define internal $POINTER @llheat.counters.now() nounwind noinline {
  %counters = call $POINTER @llheat.counters()
  ret $POINTER %counters
}

define internal void @llheat.add($POINTER %record, i64 %word) nounwind alwaysinline {
  %at = getelementptr inbounds i64, $POINTER %record, i64 %word
  $ADD_ONE_AT
  ret void
}

define internal void @llheat.raise($POINTER %record, i64 %word, i64 %value) nounwind alwaysinline {
entry:
  %at = getelementptr inbounds i64, $POINTER %record, i64 %word
  %old = load volatile i64, $POINTER %at$ACCESS
  %is.enough = icmp uge i64 %old, %value
  br i1 %is.enough, label %done, label %raise, $LIKELY
raise:
  store volatile i64 %value, $POINTER %at$ACCESS
  br label %done
done:
  ret void
}

; A trip from before a fork is off by a multiple of 2^56, which no loop with a call can reach.
define internal preserve_mostcc void @llheat.long($POINTER %record, i64 %trip, i1 %may.fork) nounwind noinline {
entry:
  %is.huge = icmp uge i64 %trip, 36028797018963968
  %is.inherited = and i1 %is.huge, %may.fork
  br i1 %is.inherited, label %inherited, label %own
inherited:
  call void @llheat.add($POINTER %record, i64 $INHERITED)
  ret void
own:
  %inverted = xor i64 %trip, -1
  call void @llheat.raise($POINTER %record, i64 $LONGEST, i64 %trip)
  call void @llheat.raise($POINTER %record, i64 $SHORTEST, i64 %inverted)
  %below = sub i64 %trip, 1
  %zeros = call i64 @llvm.ctlz.i64(i64 %below, i1 true)
  %power = sub i64 59, %zeros
  %bucket = add i64 %power, $SHORT_TRIPS
  call void @llheat.add($POINTER %record, i64 %bucket)
  ret void
}

; Records a trip count, if %has.ended.
define internal void @llheat.trip($POINTER %record, i64 %trip, i1 %may.fork, i1 %has.ended) nounwind alwaysinline {
entry:
  br i1 %has.ended, label %ended, label %done
ended:
  %is.short = icmp ult i64 %trip, $SHORT_TRIPS
  br i1 %is.short, label %short, label %long, $LIKELY
short:
  call void @llheat.add($POINTER %record, i64 %trip)
  br label %done
long:
  call preserve_mostcc void @llheat.long($POINTER %record, i64 %trip, i1 %may.fork)
  br label %done
done:
  ret void
}

; The same for a loop that may be unrolled fully. Its trip is then a constant, and the addition can
; be moved out of the loops around it.
define internal void @llheat.trip.promotable($POINTER %record, i64 %trip, i1 %may.fork, i1 %has.ended) nounwind alwaysinline {
entry:
  %is.short = icmp ult i64 %trip, $SHORT_TRIPS
  br i1 %is.short, label %short, label %long, $LIKELY
short:
  %at = getelementptr inbounds i64, $POINTER %record, i64 %trip
  $PROMOTABLY_ADD_ONE_AT
  ret void
long:
  call preserve_mostcc void @llheat.long($POINTER %record, i64 %trip, i1 %may.fork)
  ret void
}

; The same for rare exits and heavy loops, where the inlined code would only cost time to compile.
define internal preserve_mostcc void @llheat.trip.called($POINTER %record, i64 %trip, i1 %may.fork, i1 %has.ended) nounwind noinline {
  call void @llheat.trip($POINTER %record, i64 %trip, i1 %may.fork, i1 %has.ended)
  ret void
}
