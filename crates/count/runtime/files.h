/* Finds a thread a counts file of its own.
 *
 * A file is reused by one thread after another, each adding to what is there, so a recording
 * grows with the number of threads that run at once and not with the number of runs. */

/* The number of an account's pool among its files. */
enum { POOL = 1000000 };

static void make_folder(struct process *process, const char *name) {
  struct text *path = &process->other_path;
  set(path, process->folder.bytes), add(path, name);
  for (char *end = path->bytes + 1; *end; end++) {
    if (*end != '/') continue;
    *end = 0;
    KERNEL(SYS_mkdirat, AT_FDCWD, path->bytes, 0777);
    *end = '/';
  }
}

static long write_map(struct process *process, const struct module *module) {
  struct text *path = &process->path, *draft = &process->other_path;
  set(path, process->folder.bytes), add(path, "/maps/");
  add_number(path, module->map_id, 16, 16), add(path, ".map");
  if (KERNEL(SYS_faccessat, AT_FDCWD, path->bytes, F_OK) == 0) return 0;
  if (!is_allowed_size(module->map_bytes)) return -EFBIG;

  long file = -EEXIST;
  for (word attempt = 0; file == -EEXIST; attempt++) {
    set(draft, path->bytes), add(draft, "."), add_number(draft, attempt, 10, 1);
    add(draft, ".draft");
    file = KERNEL(SYS_openat, AT_FDCWD, draft->bytes, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  }
  if (file < 0) return file;
  long error = write_all(file, module->map, module->map_bytes);
  KERNEL(SYS_close, file);
  if (!error) error = KERNEL(SYS_renameat, AT_FDCWD, draft->bytes, AT_FDCWD, path->bytes);
  if (error) KERNEL(SYS_unlinkat, AT_FDCWD, draft->bytes, 0);
  return error;
}

/* Btrfs would otherwise need new space each time that a page is written again. */
static void forbid_copy_on_write(long file) {
  /* As in <linux/fs.h>, which a system may lack. */
  const long GET_FLAGS = 0x80086601, SET_FLAGS = 0x40086602, NO_COPY = 0x800000;
  long flags = 0;
  if (KERNEL(SYS_ioctl, file, GET_FLAGS, &flags) < 0) return;
  flags |= NO_COPY;
  KERNEL(SYS_ioctl, file, SET_FLAGS, &flags);
}

static bool is_unsupported(long error) { return error == -EOPNOTSUPP || error == -ENOSYS; }

/* Takes the disk space now: a mapped page that finds the disk full would kill the program. */
static long reserve_new(long file, word bytes) {
  static const char zeros[4096];
  if (!is_allowed_size(bytes)) return -EFBIG;
  forbid_copy_on_write(file);
  long error = KERNEL(SYS_fallocate, file, 0, 0, bytes);
  if (is_unsupported(error)) {
    error = 0;
    for (word left = bytes, step; left && !error; left -= step)
      error = write_all(file, zeros, step = left < sizeof zeros ? left : sizeof zeros);
  }
  if (error) KERNEL(SYS_ftruncate, file, 0);
  return error;
}

/* A recording that was copied may have holes where its counters are 0. */
static long reserve_again(long file, word bytes) {
  long error = KERNEL(SYS_fallocate, file, 0, 0, bytes);
  return is_unsupported(error) ? 0 : error;
}

static long start_file(struct process *process, const struct account *account, long file) {
  long error = 0;
  const struct image *image = account->image;
  make_folder(process, "/maps/");
  /* One that is no longer loaded wrote its maps with its first file. */
  for (const struct module *module = image ? image->first : 0; image && module < image->last && !error; module++)
    error = write_map(process, module);
  return error ? error : reserve_new(file, account->bytes);
}

static void fill_header(struct header *header, const struct account *account) {
  for (word at = 1; at < account->header_bytes / sizeof(word); at++)
    ((volatile word *)header)[at] |= ((const word *)account->model)[at];
  /* Last, so that a reader passes over a file that is not ready. */
  __atomic_store_n(&header->magic, MAGIC, __ATOMIC_RELEASE);
}

/* Maps a file that we have locked, at `*place` unless that is null. -EAGAIN if it is not ours. */
static long map_file(struct process *process, const struct account *account, long file, struct header **place) {
  long size = KERNEL(SYS_lseek, file, 0, SEEK_END);
  if (size != 0 && (word)size != account->bytes) return -EAGAIN;
  long error = size == 0 ? start_file(process, account, file) : reserve_again(file, size);
  if (error) return error;
  int flags = MAP_SHARED | (*place ? MAP_FIXED : 0);
  long address = KERNEL(SYS_mmap, *place, account->bytes, PROT_READ | PROT_WRITE, flags, file);
  if (address < 0) return address;

  struct header *header = *place = (struct header *)address;
  struct timespec now;
  if (KERNEL(SYS_clock_gettime, CLOCK_REALTIME, &now) == 0)
    header->last_run = (word)now.tv_sec * 1000000000 + now.tv_nsec;
  if (header->magic != MAGIC) {
    /* By this number a sum knows the file again, so that it is never counted twice. */
    header->marks = mix(mix(header->last_run, KERNEL(SYS_gettid)), address) << 8;
    fill_header(header, account);
  }
  return 0;
}

/* `<folder>/counts/<id>`, in the process's `path`. */
static void start_counts_path(struct process *process, const struct account *account) {
  set(&process->path, process->folder.bytes), add(&process->path, "/counts/");
  add_number(&process->path, account->id, 16, 16);
}

/* After a `chroot`, the recording's path would name another place. */
static bool can_open_files(const struct process *process) {
  return !process->is_sandboxed && root_identity() == process->root;
}

static long open_counts(struct process *process, const struct account *account, word number) {
  struct text *path = &process->path;
  start_counts_path(process, account), add(path, "."), add_number(path, number, 10, 1), add(path, ".counts");
  int flags = O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW;
  long file = KERNEL(SYS_openat, AT_FDCWD, path->bytes, flags, 0666);
  if (file == -ENOENT) {
    make_folder(process, "/counts/");
    file = KERNEL(SYS_openat, AT_FDCWD, path->bytes, flags, 0666);
  }
  /* Another user's file: the next number may be free. */
  return file == -EACCES && KERNEL(SYS_faccessat, AT_FDCWD, path->bytes, F_OK) == 0 ? -EAGAIN : file;
}

/* The last run may have ended in the middle of machine loops. */
static void close_loops(const struct account *account, struct header *header) {
  word *words = words_of(account, header);
  for (word module = 0; module < account->machine_modules; words += account->model->modules[module++].words)
    for (word *record = words + account->first_records[module]; record < words + account->model->modules[module].words; record += RECORD_WORDS)
      if (*record) record[OTHER_PASSES] += *record / PASS, *record = record[FRAME] = 0;
}

/* Returns -EAGAIN if the file is in use. */
static long claim_file(struct process *process, struct slab *slab, word number) {
  long file = open_counts(process, slab->account, number);
  if (file < 0) return file;
  /* The mapping holds the lock from here on, so the program sees no descriptor of ours. */
  long error = KERNEL(SYS_flock, file, LOCK_EX | LOCK_NB);
  bool is_used = !error && KERNEL(SYS_lseek, file, 0, SEEK_END) > 0;
  if (!error) error = map_file(process, slab->account, file, &slab->header);
  KERNEL(SYS_close, file);
  if (error) return error;
  struct header *header = slab->header;
  if (is_used) close_loops(slab->account, header);
  if (header->state == RUNNING) header->marks |= WAS_KILLED;
  if (header->state == LEFT_RUNNING) header->marks |= WAS_LEFT_RUNNING;
  if (header->state >= ONE_UNSETTLED) header->marks |= LOST_COUNTS;
  return 0;
}

static long open_pool(struct process *process, struct account *account) {
  if (account->pool) return 0;
  if (!can_open_files(process)) return -EPERM;
  long error = -EAGAIN;
  for (word number = POOL; error == -EAGAIN; number++) {
    long file = error = open_counts(process, account, number);
    if (file < 0) continue;
    error = KERNEL(SYS_flock, file, LOCK_EX);
    if (!error) error = map_file(process, account, file, &account->pool);
    KERNEL(SYS_flock, file, LOCK_UN);
    KERNEL(SYS_close, file);
  }
  return error;
}

static const char *explain(long error) {
  switch (-error) {
  case EACCES: case EPERM: return "permission denied";
  case EROFS: return "the file system is read-only";
  case ENOSPC: case EDQUOT: return "the disk is full";
  case EFBIG: return "the limit on file size is too low";
  case ENOENT: return "the folder cannot be made";
  case ENOTDIR: return "it is not a folder";
  case EMFILE: case ENFILE: return "too many files are open";
  default: return 0;
  }
}

static void warn_once(struct process *process, long error) {
  struct text *line = &process->path;
  if (__atomic_exchange_n(&process->family->has_warned, true, __ATOMIC_RELAXED)) return;
  set(line, "llheat: warning: cannot write the recording in "), add(line, process->folder.bytes);
  add(line, ": ");
  if (explain(error)) add(line, explain(error));
  else add(line, "error "), add_number(line, -error, 10, 1);
  add(line, "; counts are lost (LLHEAT_OUT names another folder)\n");
  write_all(2, line->bytes, line->length);
}

/* A test runner may hide the warning, so the recording must know too. An empty file takes neither
 * disk space nor a descriptor, and speaks for a process that has no file at all. */
static void record_loss(struct process *process, const struct account *account, long error) {
  for (struct account *other = process->accounts; other; other = other->next) {
    if (other->pool) __atomic_fetch_or(&other->pool->marks, LOST_COUNTS, __ATOMIC_RELAXED);
    for (struct slab *slab = other->slabs; slab; slab = slab->next_of_account)
      if (slab->has_file) __atomic_fetch_or(&slab->header->marks, LOST_COUNTS, __ATOMIC_RELAXED);
  }
  if (can_open_files(process)) {
    start_counts_path(process, account), add(&process->path, ".counts");
    KERNEL(SYS_mknodat, AT_FDCWD, process->path.bytes, S_IFREG | 0666, 0);
  }
  if (!process->is_sandboxed) warn_once(process, error);
}
