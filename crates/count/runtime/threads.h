/* Keeps track of a process's threads, also across a fork. */

/* A signal handler may be counted code, and must not find the lock held by its own thread. */
static word block_signals(const struct process *process) {
  word all = ~(word)0, before = 0;
  if (!process || !process->is_sandboxed) KERNEL(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
  return before;
}

static void restore_signals(const struct process *process, word before) {
  if (!process->is_sandboxed) KERNEL(SYS_rt_sigprocmask, SIG_SETMASK, &before, 0, sizeof before);
}

static void lock(struct process *process) {
  while (__atomic_exchange_n(&process->is_locked, true, __ATOMIC_ACQUIRE))
    if (!process->is_sandboxed) KERNEL(SYS_sched_yield);
}

static void unlock(struct process *process) { __atomic_store_n(&process->is_locked, false, __ATOMIC_RELEASE); }

static bool has_ended(const struct thread *thread) { return __atomic_load_n(thread->has_ended, __ATOMIC_ACQUIRE); }

static bool is_gone(const struct process *process, const struct thread *thread) {
  return !process->is_sandboxed && thread->id && KERNEL(SYS_tgkill, process->id, thread->id, 0) == -ESRCH;
}

static struct thread *own_thread(const struct process *process) {
  struct thread *thread = __atomic_load_n(&process->threads, __ATOMIC_ACQUIRE);
  while (thread && thread->pointer != this_thread()) thread = thread->next;
  return thread;
}

/* Destructors may still count after a thread has ended, so its slabs pass on only when it is gone. */
static struct thread *find_thread(struct process *process) {
  long id = process->is_sandboxed ? 0 : KERNEL(SYS_gettid);
  struct thread *thread = own_thread(process);
  /* The id finds a thread that had a makeshift thread pointer at first. */
  for (struct thread *other = process->threads; other && !thread; other = other->next)
    if ((id && other->id == id) || (has_ended(other) && is_gone(process, other))) thread = other;
  if (!thread) {
    thread = take_memory(process, sizeof *thread);
    thread->next = process->threads;
    __atomic_store_n(&process->threads, thread, __ATOMIC_RELEASE);
  }
  thread->pointer = this_thread();
  if (!thread->is_vfork_child) thread->id = id;
  __atomic_store_n(thread->has_ended, 0, __ATOMIC_RELEASE);
  return thread;
}

/* In a forked child. Its frames hold pointers into its slabs, so those keep their places. */
static void adopt_process(struct process *process) {
  word signals = block_signals(process);
  struct thread *own = own_thread(process);
  process->is_locked = false;
  process->forks++;
  process->extra_files = 0;
  for (struct thread *other = process->threads; other; other = other->next)
    if (other != own) other->pointer = 0;
  process->threads = own;
  if (!process->is_sandboxed) process->id = KERNEL(SYS_getpid);
  if (own) own->next = 0, own->slabs = 0, own->id = process->id;
  struct slab *kept = 0;
  for (struct account *account = process->accounts; account; account = account->next) {
    for (struct slab *slab = account->slabs; slab; slab = slab->next_of_account) {
      if (slab->thread == own && account->image) slab->next_of_thread = kept, kept = slab;
      /* The child must not keep another's file locked. */
      else if (slab->has_file) allocate(slab->header, account->bytes);
    }
    account->slabs = 0, account->next_file = 0;
  }
  for (struct slab *slab = kept, *next; slab; slab = next) {
    next = slab->next_of_thread;
    back_slab(process, slab, false);
    list_slab(slab);
    open_slab(slab);
  }
  restore_signals(process, signals);
}
