/* The runtime of a counted program: what counted code calls, and what the loader calls.
 *
 * Counters live in mapped files, so nothing has to be written at exit and a kill loses nothing.
 * A slab that is still marked as running when its lock is free belonged to a killed process. */

#include "system.h"

#include "libc.h"
#include "state.h"

#include "bias.h"
#include "files.h"
#include "slabs.h"
#include "start.h"
#include "threads.h"

#include "entry.h"
#include "loops.h"

/* A shared library that is linked without the C library must not need this at link time. */
__asm__(".weak __tls_get_addr");

/* The calling thread's words, or null until it has attached. */
HIDDEN __thread word *own_words __asm__("llheat.slab");

/* A loop's trip count starts from this value, and a fork changes it. That is how a child tells an
 * entry that it inherited, whose trip is the parent's to record. */
HIDDEN __thread word epoch __asm__("llheat.epoch");
static const word EPOCH_STEP = (word)1 << 56;

static void add_to_epoch(word step) { epoch += step; }

extern void __tsan_init(void) WEAK;
extern void AnnotateBenignRaceSized(const char *, int, const void *, word, const char *) WEAK;

/* An older ThreadSanitizer watches counters too, and cannot see a slab pass to another thread. */
static void hide_from_sanitizer(struct slab *slab) {
  if (!__tsan_init || !AnnotateBenignRaceSized || slab->is_hidden) return;
  slab->is_hidden = true;
  AnnotateBenignRaceSized("llheat", 0, slab->header, slab->account->bytes, "counters");
}

static void watch_for_end(const struct process *process, struct thread *thread) {
  if (process->has_key) process->libc.setspecific(process->key, thread->has_ended);
}

/* Returns the calling thread's words. */
HIDDEN word *__llheat_attach_thread(void) {
  struct image *image = &__llheat_image;
  if (own_words) return own_words;
  struct survey survey;
  struct process *process = image->process;
  bool is_new_image = !process;
  if (is_new_image) survey_objects(&survey), process = survey.process;
  if (!process && !survey.is_executable_counted) process = find_named_process();
  word signals = block_signals(process);
  bool is_new_run = !process;
  if (is_new_run) process = start_process(&survey);
  /* A fork may have passed while no counted image was loaded. */
  else if (is_new_image && !survey.process && !process->is_sandboxed && process->id != KERNEL(SYS_getpid))
    adopt_process(process);

  lock(process);
  if (!image->process) {
    image->account = find_account(process, image, survey.name);
    image->add_to_epoch = add_to_epoch;
    image->forks = process->forks;
    image->process = process;
  }
  struct thread *thread = find_thread(process);
  struct slab *slab = find_slab(process, thread, image->account);
  if (!replace_slab(process, slab)) mark(slab, LOST_COUNTS);
  if (is_new_run && file_of(slab)) __atomic_fetch_add(&file_of(slab)->runs, 1, __ATOMIC_RELAXED);
  if (image->account->section && !thread->waiting) thread->waiting = allocate(0, MOST_WAITING * sizeof(struct waiting));
  open_slab(slab);
  own_words = words_of(image->account, slab->header);
  if (image->account->section || thread->bias) use_bias(thread);
  if (image->account->section) admit_to_machine_code(process, thread, own_words);
  unlock(process);
  restore_signals(process, signals);

  /* These may call the program's own malloc, which needs the words. */
  if (!is_new_run) hide_from_sanitizer(slab);
  watch_for_end(process, thread);
  return own_words;
}

static void add_to_epochs(const struct process *process, word step) {
  for (struct account *account = process->accounts; account; account = account->next)
    if (account->image) account->image->add_to_epoch(step);
}

/* Every image has this fork handler, and the first one to run acts for all. */
static void start_child(void) {
  struct image *image = &__llheat_image;
  if (image->forks == image->process->forks) adopt_process(image->process);
  image->forks = image->process->forks;
  add_to_epoch(EPOCH_STEP);
}

/* Counted code calls this after the kinds of fork that run no fork handlers. */
HIDDEN void __llheat_forked(long result) {
  struct process *process = __llheat_image.process;
  if (result != 0 || !process) return;
  adopt_process(process);
  add_to_epochs(process, EPOCH_STEP);
  for (struct account *account = process->accounts; account; account = account->next)
    if (account->image) account->image->forks = process->forks;
}

/* A vfork child borrows the parent's memory, slabs and all. */
HIDDEN void __llheat_vforked(long returned) {
  int result = returned;
  struct process *process = __llheat_image.process;
  struct thread *thread = process ? own_thread(process) : 0;
  if (result < 0 || !thread) return;
  thread->is_vfork_child = result == 0;
  add_to_epochs(process, result == 0 ? EPOCH_STEP : -EPOCH_STEP);
}

static void settle_account(const struct process *process, struct account *account, bool is_unused) {
  struct slab *slab = __atomic_load_n(&account->slabs, __ATOMIC_ACQUIRE);
  for (; slab; slab = slab->next_of_account) {
    const struct thread *thread = slab->thread;
    settle_slab(slab, is_unused || thread->pointer == this_thread() || has_ended(thread) || is_gone(process, thread));
  }
}

/* Null in a vfork child, whose end is not that of the slabs. */
static struct process *own_process(void) {
  struct process *process = __llheat_image.process;
  struct thread *thread = process ? own_thread(process) : 0;
  return thread && thread->is_vfork_child ? 0 : process;
}

/* Counted code calls this before _exit, abort and exec, which run no exit hook. */
HIDDEN void __llheat_ending(void) {
  struct process *process = own_process();
  for (struct account *account = process ? process->accounts : 0; account; account = account->next)
    if (account->image) settle_account(process, account, false);
}

/* And this when an exec has failed. */
HIDDEN void __llheat_resumed(void) {
  struct process *process = own_process();
  for (struct account *account = process ? process->accounts : 0; account; account = account->next)
    for (struct slab *slab = account->image ? account->slabs : 0; slab; slab = slab->next_of_account) open_slab(slab);
}

/* Counted code calls this before it gives up its way to the recording, as by chroot or setuid.
 * Later threads and children then add to the pools. */
HIDDEN void __llheat_confining(void) {
  struct process *process = own_process();
  if (!process || !process->is_recording || process->is_sandboxed) return;
  word signals = block_signals(process);
  lock(process);
  for (struct account *account = process->accounts; account; account = account->next)
    if (account->image) open_pool(process, account);
  unlock(process);
  restore_signals(process, signals);
}

/* And this before it installs a seccomp filter. */
HIDDEN void __llheat_sandboxing(void) {
  __llheat_confining();
  if (own_process()) own_process()->is_sandboxed = true;
}

struct cloned {
  int (*function)(void *);
  void *argument;
};

static int run_cloned(void *data) {
  const struct cloned *cloned = data;
  __llheat_forked(0);
  int status = cloned->function(cloned->argument);
  __llheat_ending();
  return status;
}

#pragma weak clone

/* Counted code calls this in place of `clone`, which runs no fork handlers. */
HIDDEN int __llheat_clone(int (*function)(void *), void *stack, int flags, void *argument, ...) {
  va_list rest;
  va_start(rest, argument);
  void *parent_id = va_arg(rest, void *), *storage = va_arg(rest, void *), *child_id = va_arg(rest, void *);
  va_end(rest);
  /* The child has a copy of this frame. */
  struct cloned cloned = {function, argument};
  if (!(flags & CLONE_VM) && function) return clone(run_cloned, stack, flags, &cloned, parent_id, storage, child_id);

  struct thread *thread = __llheat_image.process ? own_thread(__llheat_image.process) : 0;
  /* Such a child counts in its parent's slabs while the parent runs. */
  bool races = !(flags & (CLONE_VFORK | CLONE_SETTLS));
  for (struct slab *slab = thread && races ? thread->slabs : 0; slab; slab = slab->next_of_thread) mark(slab, LOST_COUNTS);
  if (thread) thread->is_vfork_child = flags & CLONE_VFORK;
  int child = clone(function, stack, flags, argument, parent_id, storage, child_id);
  if (thread) thread->is_vfork_child = false;
  return child;
}

extern void *__dso_handle WEAK HIDDEN;

__attribute__((constructor(101))) static void load_image(void) {
  if (__llheat_image.first == __llheat_image.last) return;
  __llheat_attach_thread();
  struct process *process = __llheat_image.process;
  const struct libc *libc = &process->libc;
  if (!process->has_key && libc->key_create && libc->setspecific) {
    process->has_key = libc->key_create(&process->key, libc->post) == 0;
    watch_for_end(process, own_thread(process));
  }
  if (libc->register_atfork) libc->register_atfork(0, 0, start_child, &__dso_handle ? __dso_handle : 0);
}

/* A thread may tell the others that it is done a moment before it ends, as Rust's scoped threads do. */
static void await_ending_threads(const struct process *process) {
  enum { MOST_PAUSES = 20, PAUSE_NANOSECONDS = 500000 };
  int pauses = 0;
  for (const struct thread *thread = process->threads; thread && !process->is_sandboxed; thread = thread->next)
    for (; pauses < MOST_PAUSES && thread->pointer != this_thread() && !has_ended(thread) && !is_gone(process, thread); pauses++) {
      const long pause[] = {0, PAUSE_NANOSECONDS};
      KERNEL(SYS_nanosleep, pause, 0);
    }
}

/* At exit or dlclose. The slabs stay mapped: destructors of other images may still call in. */
__attribute__((destructor(101))) static void unload_image(void) {
  struct process *process = own_process();
  if (!process) return;
  struct account *account = __llheat_image.account;
  /* At exit the executable goes first. So before that, this is a dlclose, and no thread is in here. */
  if (account->model->image_bytes == 0) await_ending_threads(process);
  process->is_exiting |= account->model->image_bytes == 0;
  settle_account(process, account, process->has_counted_executable && !process->is_exiting);
  account->image = 0;
  struct thread *thread = own_thread(process);
  for (struct slab *slab = thread ? thread->slabs : 0; slab; slab = slab->next_of_thread)
    if (!slab->account->image) settle_slab(slab, true);
}
