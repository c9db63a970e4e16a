/* Places the slabs of machine counts, whose code has no register to spare for their address.
 *
 * On x86-64 it names a word by its link address, and the %gs segment adds the thread's bias. A
 * thread has one bias for all images, so each of its slabs must lie that far from its section. */

#ifdef __x86_64__
enum { SET_GS = 0x1001, NO_REPLACE = 0x100000, MAY_MOVE_TO = 3 };

static char *place_for(const struct account *account, word bias) {
  return account->section + bias - account->header_bytes;
}

static bool reserve(const struct process *process, const struct account *account, word bias) {
  char *place = place_for(account, bias);
  /* The main thread's stack must keep its room to grow. */
  if (process->stack - (word)place < (word)96 << 20) return false;
  long address = KERNEL(SYS_mmap, place, account->bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | NO_REPLACE, -1, 0);
  /* An old kernel takes the place for a hint. */
  if (address >= 0 && address != (long)place) KERNEL(SYS_munmap, address, account->bytes);
  return address == (long)place;
}

static bool is_placed(const struct slab *slab) { return slab->account->image && slab->account->section; }

/* Moves all slabs from `first` on, or none. */
static bool move_slabs(const struct process *process, struct slab *first, word bias) {
  struct slab *stuck = first;
  while (stuck && (!is_placed(stuck) || reserve(process, stuck->account, bias))) stuck = stuck->next_of_thread;
  for (struct slab *slab = first; slab != stuck; slab = slab->next_of_thread) {
    char *place = place_for(slab->account, bias);
    word bytes = slab->account->bytes;
    if (!is_placed(slab)) continue;
    if (stuck) KERNEL(SYS_munmap, place, bytes);
    else if (slab->header) KERNEL(SYS_mremap, slab->header, bytes, bytes, MAY_MOVE_TO, place);
    if (!stuck) slab->header = (struct header *)place;
  }
  return !stuck;
}

/* For a slab that is not among its thread's. If there is no room, the thread counts in the
 * sections themselves, which nothing reads. */
static bool place_slab(struct process *process, struct slab *slab) {
  struct thread *thread = slab->thread;
  if (!is_placed(slab)) return true;
  slab->next_of_thread = 0;
  if (thread->bias && move_slabs(process, slab, thread->bias)) return true;
  slab->next_of_thread = thread->slabs;
  /* The kernel takes no negative bias. Above the libraries there is mostly much room, but without
   * address randomisation there are only 128 MB. */
  for (word attempt = 0; attempt < 8192; attempt++) {
    thread->bias = attempt < 256 ? ((word)1 << 33) + (process->biases++ << 22) : (attempt - 255) << 20;
    if (move_slabs(process, slab, thread->bias)) return true;
  }
  thread->bias = 0;
  return false;
}

/* An image that is loaded again may lie elsewhere. */
static bool replace_slab(struct process *process, struct slab *slab) {
  struct thread *thread = slab->thread;
  if (!is_placed(slab) || (char *)slab->header == place_for(slab->account, thread->bias)) return true;
  struct slab **link = &thread->slabs;
  while (*link != slab) link = &(*link)->next_of_thread;
  *link = slab->next_of_thread;
  bool has_room = place_slab(process, slab);
  slab->next_of_thread = thread->slabs;
  thread->slabs = slab;
  return has_room;
}

static void use_bias(const struct thread *thread) { KERNEL(SYS_arch_prctl, SET_GS, thread->bias); }
#else
static bool place_slab(struct process *process, struct slab *slab) { return true; }
static bool replace_slab(struct process *process, struct slab *slab) { return true; }
static void use_bias(const struct thread *thread) {}
#endif
