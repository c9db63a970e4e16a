/* The runtime's data. docs/recording.md describes the part that reaches the disk. */

/* One compiled source file. The compiler puts these in a section of their own. */
struct module {
  word map_id, code_id, words, map_bytes;
  word first_word;
  const char *map;
  /* It counts here until its thread has attached. Only a frame that some library has moved to
   * another thread can get that far. */
  const word *spare;
};

/* An executable or a shared library. Each has its own copy of the runtime. */
struct image {
  struct process *process;
  struct module *first, *last;
  const char *name;
  word id, words;
  /* This process has tried every file with a lower number. */
  word next_file;
};

static const word MAGIC = 0x0a43746165686c6c; /* "llheatC\n" */
enum { VERSION = 1 };
enum state { ENDED, RUNNING, LEFT_RUNNING };
enum mark { WAS_KILLED = 1, WAS_LEFT_RUNNING = 2, LOST_COUNTS = 4, HAD_THREADS = 8 };

/* The start of a counts file. */
struct header {
  word magic, version, state, marks, runs, last_run, build;
  word module_count, program_bytes, image_bytes;
  struct {
    word map_id, code_id, words;
  } modules[];
};

/* One thread's counters for one image: a locked file, mapped into memory. */
struct slab {
  struct slab *next;
  /* Null once the image has been unloaded. */
  struct image *image;
  word image_id, bytes;
  struct header *header;
  void *thread;
  long process_id, thread_id;
  bool has_ended, is_hidden;
};

/* Shared by all images, and never freed, so that it outlives any one of them. */
struct process {
  /* The holder's process id, so that a forked child can tell a lock that nobody will release. */
  long lock;
  struct slab *slabs;
  word build;
  bool is_recording;
  /* Shared with forked children, so that the whole family warns once. */
  bool *has_warned;
  struct text folder, program, path, other_path;
};
