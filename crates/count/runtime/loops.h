/* The slow paths of machine loops. An argument is the link address of a loop's record, with its
 * depth in the low bits if the loop is guarded, and the program's stack pointer.
 *
 * A guarded loop may be entered again before it has ended. The outer entry then waits in a table,
 * at a place that follows from the inner one's stack pointer, so a longjmp leaves nothing to undo. */

struct waiting {
  word key, frame, passes;
};

/* It tells apart the frames of 2 MB of stack. An entry that is overwritten ends as unfinished. */
enum { MOST_WAITING = 1 << 18, HAS_OUTER = 1 };

#ifdef __x86_64__
typedef volatile word __seg_gs *counters;

static counters own(word address) { return (counters)address; }
#else
typedef volatile word *counters;

/* The distance from the section to the calling thread's words, or 0 until it has attached. */
HIDDEN __thread word own_bias __asm__("llheat.bias");

static counters own(word address) { return (counters)(address + own_bias); }
#endif

static struct waiting *waiting_for(word loop, word stack) {
  struct waiting *table = (struct waiting *)*own((word)__llheat_image.account->section);
  return table ? table + (stack / 8 + loop % 8) % MOST_WAITING : 0;
}

HIDDEN void __llheat_enter_loop(word loop, word stack) {
  counters record = own(loop / 8 * 8);
  word passes = *record, frame = record[FRAME];
  /* The stack grows down, so an entry whose frame is not above this one has been abandoned. */
  struct waiting *outer = passes && frame > stack + HAS_OUTER ? waiting_for(loop, stack) : 0;
  if (outer) outer->key = loop ^ stack, outer->frame = frame, outer->passes = passes;
  record[OTHER_PASSES] += passes / PASS;
  *record = 0;
  record[FRAME] = outer ? stack + HAS_OUTER : stack;
}

HIDDEN void __llheat_leave_loop(word loop, word stack) {
  counters record = own(loop / 8 * 8);
  word trip = *record / PASS, frame = loop % 8 ? record[FRAME] : stack;
  *record = 0;
  const struct waiting *outer = frame == stack + HAS_OUTER ? waiting_for(loop, stack) : 0;
  if (outer && outer->key == (loop ^ stack)) {
    record[FRAME] = outer->frame;
    record[OTHER_PASSES] -= outer->passes / PASS;
    *record = outer->passes;
  }
  /* The entry began before a fork, or an inner one that was abandoned has taken its place. */
  bool is_known = trip > 0 && frame / 2 == stack / 2;
  if (is_known && trip < SHORT_TRIPS) {
    record[trip]++;
    return;
  }
  record[OTHER_PASSES] += trip;
  record[is_known ? SHORT_TRIPS + 59 - __builtin_clzl(trip - 1) : INHERITED]++;
  if (is_known && trip > record[LONGEST]) record[LONGEST] = trip;
  if (is_known && ~trip > record[SHORTEST]) record[SHORTEST] = ~trip;
}

#ifdef __x86_64__
/* Code for a shared library compares the thread pointer with this, and then looks in the table. */
HIDDEN void *__llheat_main_thread;
HIDDEN struct thread *__llheat_threads[2048];

static void admit_to_machine_code(const struct process *process, struct thread *thread, word *words) {
  if (thread->id == process->id) __llheat_main_thread = thread->pointer;
  /* Without a hook, nothing would tell a thread from a later one with the same pointer. */
  else if (process->has_key) {
    word at = (uint32_t)((word)thread->pointer / PAGE * 0x1e3779b1) >> 22;
    while (at < 2046 && __llheat_threads[at] && __llheat_threads[at]->pointer != thread->pointer) at++;
    __llheat_threads[at] = thread;
  }
}
#else
static void admit_to_machine_code(const struct process *process, struct thread *thread, word *words) {
  own_bias = (char *)words - __llheat_image.account->section;
}
#endif
