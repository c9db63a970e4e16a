/* Gives each thread its counters for an image, and settles them when the image's code is over.
 *
 * A slab is a mapped file, so that a kill loses nothing. Past a budget of files, or where the
 * program has shut itself in, it is plain memory that is added to the account's pool at the end. */

enum { MOST_EXTRA_FILES = 256, FEWEST_FILES = 16, MOST_FILE_BYTES = 64 << 20 };

static word most_files(const struct account *account) {
  word files = MOST_FILE_BYTES / account->bytes;
  return files < FEWEST_FILES ? FEWEST_FILES : files > MOST_EXTRA_FILES ? MOST_EXTRA_FILES : files;
}

/* An image's first slab always gets a file. Returns -EAGAIN past the budget. */
static long find_file(struct process *process, struct slab *slab, bool is_first) {
  struct account *account = slab->account;
  word *crowd = &process->family->crowd, most = is_first ? POOL : most_files(account);
  if (!is_first && (process->extra_files >= MOST_EXTRA_FILES || account->next_file >= most)) return -EAGAIN;
  if (!can_open_files(process)) return -EPERM;
  long error = -EAGAIN;
  if (!is_first && __atomic_load_n(crowd, __ATOMIC_RELAXED))
    error = claim_file(process, slab, __atomic_fetch_add(crowd, 1, __ATOMIC_RELAXED) % most);
  else
    while (error == -EAGAIN && account->next_file < most) error = claim_file(process, slab, account->next_file++);
  if (error == -EAGAIN) __atomic_fetch_add(crowd, 1, __ATOMIC_RELAXED);
  process->extra_files += !error && !is_first;
  return error;
}

/* Gives the slab zeroed memory or a file, in the same place if it has one. */
static void back_slab(struct process *process, struct slab *slab, bool is_first) {
  struct account *account = slab->account;
  /* Thousands of small slabs must not take a page each. */
  bool is_small = account->bytes < PAGE / 2 && !account->section, shares_page = slab->header && is_small && !slab->has_file;
  long error = process->is_recording && !shares_page ? find_file(process, slab, is_first) : -EAGAIN;
  slab->has_file = !error;
  slab->is_unsettled = slab->is_spent = false;
  if (slab->has_file) return;
  if (shares_page)
    for (word at = 0; at < account->bytes / sizeof(word); at++) ((volatile word *)slab->header)[at] = 0;
  else
    slab->header = is_small && !slab->header ? take_memory(process, account->bytes) : allocate(slab->header, account->bytes);
  if (!process->is_recording) return;
  if (error == -EAGAIN || account->pool) error = open_pool(process, account);
  if (error) record_loss(process, account, error);
}

/* Where the recording hears of the slab, if anywhere. */
static struct header *file_of(const struct slab *slab) {
  return slab->has_file ? slab->header : slab->account->pool;
}

static void mark(const struct slab *slab, word marks) {
  if (file_of(slab)) __atomic_fetch_or(&file_of(slab)->marks, marks, __ATOMIC_RELAXED);
}

/* From here until it is settled, the recording takes the slab for that of a killed process. */
static void open_slab(struct slab *slab) {
  if (slab->account->section) *words_of(slab->account, slab->header) = (word)slab->thread->waiting;
  if (slab->has_file) slab->header->state = RUNNING;
  else if (slab->is_spent) mark(slab, LOST_COUNTS);
  else if (slab->account->pool && !__atomic_exchange_n(&slab->is_unsettled, true, __ATOMIC_RELAXED))
    __atomic_fetch_add(&slab->account->pool->state, ONE_UNSETTLED, __ATOMIC_RELAXED);
}

static void add_to_pool(const struct slab *slab) {
  const struct account *account = slab->account;
  word *from = words_of(account, slab->header), *to = words_of(account, account->pool);
  for (word module = 0; module < account->model->module_count; module++) {
    word first_record = account->first_records[module];
    for (word at = 0; at < account->model->modules[module].words; at++, from++, to++) {
      if (!*from) continue;
      word value = __atomic_exchange_n(from, 0, __ATOMIC_RELAXED), old = 0;
      word within = at < first_record ? 0 : (at - first_record) % RECORD_WORDS;
      if (within != LONGEST && within != SHORTEST) __atomic_fetch_add(to, value, __ATOMIC_RELAXED);
      else
        while (old < value && !__atomic_compare_exchange_n(to, &old, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {}
    }
  }
}

/* It makes no system call, since a sandbox may allow none. */
static void settle_slab(struct slab *slab, bool is_over) {
  struct header *pool = slab->account->pool;
  if (slab->has_file) slab->header->state = is_over ? ENDED : LEFT_RUNNING;
  if (slab->has_file || !pool || slab->is_spent) return;
  add_to_pool(slab);
  slab->is_spent = !is_over;
  if (!is_over) mark(slab, WAS_LEFT_RUNNING);
  if (__atomic_exchange_n(&slab->is_unsettled, false, __ATOMIC_RELAXED))
    __atomic_fetch_sub(&pool->state, ONE_UNSETTLED, __ATOMIC_RELAXED);
}

static void list_slab(struct slab *slab) {
  slab->next_of_account = slab->account->slabs;
  __atomic_store_n(&slab->account->slabs, slab, __ATOMIC_RELEASE);
  slab->next_of_thread = slab->thread->slabs;
  slab->thread->slabs = slab;
}

static struct slab *find_slab(struct process *process, struct thread *thread, struct account *account) {
  for (struct slab *slab = thread->slabs; slab; slab = slab->next_of_thread)
    if (slab->account == account) return slab;
  struct slab *slab = take_memory(process, sizeof *slab);
  slab->account = account;
  slab->thread = thread;
  bool is_placed = place_slab(process, slab);
  back_slab(process, slab, !account->slabs);
  list_slab(slab);
  if (!is_placed && process->is_recording) record_loss(process, account, -ENOMEM);
  if (process->threads->next) mark(slab, HAD_THREADS);
  return slab;
}
