/* The runtime of a counted program: hands each thread its counters, and notes how it ended.
 *
 * Counters live in a mapped file, so nothing has to be written at exit and a kill loses nothing.
 * A slab that is still marked as running when its lock is free belonged to a killed process. */

#include "system.h"

#include "state.h"

#include "files.h"
#include "start.h"

/* A loop's trip count starts from this value, and a fork changes it. That is how a child tells an
 * entry that it inherited, whose trip is the parent's to record. */
HIDDEN __thread word epoch __asm__("llheat.epoch");
static const word EPOCH_STEP = (word)1 << 56;

static __thread struct slab *own_slab;
static pthread_key_t thread_end_key;
static bool has_thread_end_key;

/* A signal handler may be counted code, and must not find the lock held by its own thread. */
static word block_signals(void) {
  word all = ~(word)0, before = 0;
  KERNEL(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
  return before;
}

static void restore_signals(word before) {
  KERNEL(SYS_rt_sigprocmask, SIG_SETMASK, &before, 0, sizeof before);
}

static void lock(struct process *process, long process_id) {
  while (__atomic_exchange_n(&process->lock, process_id, __ATOMIC_ACQUIRE) == process_id)
    KERNEL(SYS_sched_yield);
}

static void unlock(struct process *process) {
  __atomic_store_n(&process->lock, 0, __ATOMIC_RELEASE);
}

static bool is_alive(const struct slab *slab) {
  return KERNEL(SYS_tgkill, slab->process_id, slab->thread_id, 0) != -ESRCH;
}

static void take(struct slab *slab, long process_id) {
  slab->thread = this_thread();
  slab->process_id = process_id;
  slab->thread_id = KERNEL(SYS_gettid);
  slab->has_ended = false;
  slab->header->state = RUNNING;
}

/* The slab of a thread that is gone, or a new one. */
static struct slab *find_slab(struct image *image, long process_id) {
  struct process *process = image->process;
  struct slab *spare = 0;
  bool has_threads = false;
  for (struct slab *slab = process->slabs; slab; slab = slab->next) {
    if (slab->image_id != image->id || slab->process_id != process_id) continue;
    if (slab->thread == this_thread()) return slab;
    if (!spare && slab->has_ended && !is_alive(slab)) spare = slab;
    has_threads = true;
  }
  if (spare) return spare;
  struct slab *slab = allocate(0, sizeof *slab);
  slab->image = image;
  slab->image_id = image->id;
  slab->bytes = header_bytes(image) + image->words * sizeof(word);
  back_slab(slab);
  if (has_threads) slab->header->marks |= HAD_THREADS;
  slab->next = process->slabs;
  __atomic_store_n(&process->slabs, slab, __ATOMIC_RELEASE);
  return slab;
}

extern void __tsan_init(void) __attribute__((weak));
extern void AnnotateBenignRaceSized(const char *, int, const void *, word, const char *)
    __attribute__((weak));

/* An older ThreadSanitizer watches counters too, and cannot see a slab pass to another thread. */
static void hide_from_sanitizer(struct slab *slab) {
  if (!__tsan_init || !AnnotateBenignRaceSized || slab->is_hidden) return;
  slab->is_hidden = true;
  AnnotateBenignRaceSized("llheat", 0, slab->header, slab->bytes, "counters");
}

/* Returns the calling thread's counters for `module`. */
HIDDEN word *__llheat_attach(struct module *module) {
  struct image *image = &__llheat_image;
  if (!own_slab) {
    word signals = block_signals();
    long process_id = KERNEL(SYS_getpid);
    bool is_new_run = !image->process && start_image(image);
    lock(image->process, process_id);
    if (!own_slab) own_slab = find_slab(image, process_id);
    own_slab->image = image;
    own_slab->header->runs += is_new_run;
    take(own_slab, process_id);
    unlock(image->process);
    restore_signals(signals);
    if (!is_new_run) hide_from_sanitizer(own_slab);
    if (has_thread_end_key) pthread_setspecific(thread_end_key, own_slab);
  }
  return (word *)((char *)own_slab->header + own_slab->bytes) - image->words + module->first_word;
}

/* Later destructors may still count, so the slab stays this thread's until it is gone. */
static void end_thread(void *data) {
  struct slab *slab = data;
  slab->has_ended = true;
  slab->header->state = ENDED;
}

/* The child's frames hold pointers into its slabs, so each new file is mapped in the same place. */
static void start_child(void) {
  struct process *process = __llheat_image.process;
  long process_id = KERNEL(SYS_getpid);
  word signals = block_signals();
  epoch += EPOCH_STEP;
  lock(process, process_id);
  for (struct slab *slab = process->slabs; slab; slab = slab->next) {
    if (slab->process_id == process_id || slab->process_id == 0) continue;
    if (slab->image && slab->thread == this_thread()) {
      slab->image->next_file = 0;
      bool has_ended = slab->has_ended;
      back_slab(slab);
      take(slab, process_id);
      if (has_ended) end_thread(slab);
    } else {
      /* Not this thread's: let go of the file, or the child would keep it locked. */
      allocate(slab->header, slab->bytes);
      slab->process_id = 0;
    }
  }
  unlock(process);
  restore_signals(signals);
}

/* Counted code calls this after the kinds of fork that run no fork handlers. */
HIDDEN void __llheat_forked(long result) {
  if (result == 0) start_child();
}

/* A vfork child borrows the parent's memory, slab and all. */
HIDDEN void __llheat_vforked(long result) {
  if (result == 0) epoch += EPOCH_STEP;
  if (result > 0) epoch -= EPOCH_STEP;
}

static bool has_used_spare(const struct image *image) {
  word used = 0;
  for (const struct module *module = image->first; module < image->last; module++)
    for (word at = 0; at < module->words; at++) used |= module->spare[at];
  return used;
}

/* Marks the slabs of one image, or of all. A vfork child has none of its own. */
static void mark_slabs(const struct image *only, bool is_ending) {
  struct process *process = __llheat_image.process;
  long process_id = KERNEL(SYS_getpid);
  struct slab *slab = process ? __atomic_load_n(&process->slabs, __ATOMIC_ACQUIRE) : 0;
  for (bool has_looked = false; slab; slab = slab->next) {
    if (slab->process_id != process_id || !slab->image || (only && slab->image != only)) continue;
    if (only) slab->image = 0;
    if (slab->header->marks & HAD_THREADS && !has_looked) {
      has_looked = true;
      if (has_used_spare(&__llheat_image)) slab->header->marks |= LOST_COUNTS;
    }
    if (slab->has_ended) continue;
    bool is_over = slab->thread == this_thread() || !is_alive(slab);
    slab->header->state = !is_ending ? RUNNING : is_over ? ENDED : LEFT_RUNNING;
  }
}

/* Counted code calls this before _exit, abort and exec, which run no exit hook. */
HIDDEN void __llheat_ending(void) { mark_slabs(0, true); }

/* And this when an exec has failed. */
HIDDEN void __llheat_resumed(void) { mark_slabs(0, false); }

#ifdef __GLIBC__
/* pthread_atfork is in a static library that a link may lack. This is what it calls. */
extern int __register_atfork(void (*)(void), void (*)(void), void (*)(void), void *)
    __attribute__((weak));
extern void *__dso_handle __attribute__((weak)) HIDDEN;
#endif

__attribute__((constructor(101))) static void load_image(void) {
  if (__llheat_image.first == __llheat_image.last) return;
  __llheat_attach(__llheat_image.first);
  has_thread_end_key = pthread_key_create && pthread_setspecific &&
                       pthread_key_create(&thread_end_key, end_thread) == 0;
  if (has_thread_end_key) pthread_setspecific(thread_end_key, own_slab);
#ifdef __GLIBC__
  if (__register_atfork) __register_atfork(0, 0, start_child, &__dso_handle ? __dso_handle : 0);
#else
  pthread_atfork(0, 0, start_child);
#endif
}

/* At exit or dlclose. The slabs stay mapped: destructors of other images may still call in. */
__attribute__((destructor(101))) static void unload_image(void) {
  if (has_thread_end_key && pthread_key_delete) pthread_key_delete(thread_end_key);
  has_thread_end_key = false;
  mark_slabs(&__llheat_image, true);
}
