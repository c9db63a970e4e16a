/* The runtime's data. docs/recording-format.md describes the part that reaches the disk. */

/* One compiled source file. The compiler puts these in a section of their own. */
struct module {
  word map_id, code_id, words, map_bytes;
  /* Where its words lie in a slab, in bytes. Counted code reads this. */
  word offset;
  const char *map;
  word first_record;
  /* For machine counts, the link address by which its code names its words. */
  char *section;
};

/* An executable or a shared library, while it is loaded. Each has its own copy of the runtime. */
struct image {
  struct process *process;
  struct module *first, *last;
  struct account *account;
  /* Tells the calling thread's loops in this image that they were inherited by a fork. */
  void (*add_to_epoch)(word);
  /* The number of the process's forks that its fork handler has seen. */
  word forks;
};

static const word MAGIC = 0x0a43746165686c6c; /* "llheatC\n" */
enum { VERSION = 1, NOTE_TYPE = 2 };
enum state { ENDED, RUNNING, LEFT_RUNNING, ONE_UNSETTLED = 256 };
enum mark { WAS_KILLED = 1, WAS_LEFT_RUNNING = 2, LOST_COUNTS = 4, HAD_THREADS = 8, IS_PADDED = 16 };
enum trip_record { SHORT_TRIPS = 17, OTHER_PASSES = 76, LONGEST, SHORTEST, INHERITED, FRAME, RECORD_WORDS };
/* The unit of the first word of a machine loop's record, which counts the current entry's passes. */
enum { PASS = 8 };

/* The start of a counts file. */
struct header {
  word magic, version, state, marks, runs, last_run, build;
  word module_count, program_bytes, image_bytes;
  struct {
    word map_id, code_id, words;
  } modules[];
};

/* All counts of one image. It outlives a `dlclose`, and serves again if the image comes back. */
struct account {
  struct account *next;
  /* Null while the image is not loaded. */
  struct image *image;
  word id, header_bytes, bytes;
  /* What each of its files starts with, and each module's first trip record in that order. */
  struct header *model;
  word *first_records;
  struct slab *slabs;
  /* A file that any process adds to atomically, for the slabs that have no file of their own. */
  struct header *pool;
  /* This process has tried every file with a lower number. */
  word next_file;
  /* As in its first module of machine counts, or null. */
  char *section;
  word machine_modules;
};

/* One thread's counters for one image: a header and then the words. */
struct slab {
  struct slab *next_of_account, *next_of_thread;
  struct account *account;
  struct thread *thread;
  struct header *header;
  /* Whether it is a locked file, mapped into memory. If not, it is added to the pool at the end. */
  bool has_file;
  /* Whether the pool waits for it; whether it was added while its thread still counted in it. */
  bool is_unsettled, is_spent;
  bool is_hidden;
};

/* When a thread is gone, the next one takes this over, with its slabs. entry.h reads its first two fields. */
struct thread {
  /* A semaphore, which the C library posts when the thread ends. */
  word has_ended[4];
  void *pointer;
  struct thread *next;
  struct slab *slabs;
  long id;
  /* For machine counts, the distance from an image's section to this thread's words. */
  word bias;
  /* The entries of machine loops that wait for a recursive one to end. */
  struct waiting *waiting;
  bool is_vfork_child;
};

/* Shared with forked children. */
struct family {
  bool has_warned;
  /* Once all files have been found in use, each further slab tries only one of them. */
  word crowd;
};

/* Shared by all images, and never freed, so that it outlives any one of them. */
struct process {
  bool is_locked, is_recording, has_key, has_counted_executable, is_exiting;
  /* The program may have forbidden system calls. */
  bool is_sandboxed;
  pthread_key_t key;
  long id;
  word build, root, forks, extra_files, biases, stack;
  struct account *accounts;
  struct thread *threads;
  struct family *family;
  char *arena, *arena_end;
  struct libc libc;
  struct text folder, program, path, other_path;
};

/* Zeroed memory that is never freed. The caller holds the lock. */
static void *take_memory(struct process *process, word bytes) {
  enum { CHUNK = 64 * PAGE };
  bytes = round_up(bytes, 64);
  if (bytes > CHUNK / 4) return allocate(0, bytes);
  if (bytes > (word)(process->arena_end - process->arena)) {
    process->arena = allocate(0, CHUNK);
    process->arena_end = process->arena + CHUNK;
  }
  return (process->arena += bytes) - bytes;
}

static word *words_of(const struct account *account, const struct header *header) {
  return (word *)((char *)header + account->header_bytes);
}
