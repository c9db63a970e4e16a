/* Finds the C library's own functions.
 *
 * A call by name could reach a mock of the program's, through --wrap or interposition. So they are
 * looked up in the library's symbol table. Only static programs and other C libraries call by name. */

#pragma weak _r_debug
#pragma weak dl_iterate_phdr
#pragma weak pthread_key_create
#pragma weak pthread_setspecific

struct libc {
  int (*dl_iterate_phdr)(int (*)(struct dl_phdr_info *, size_t, void *), void *);
  int (*key_create)(pthread_key_t *, void (*)(void *));
  int (*setspecific)(pthread_key_t, const void *);
  /* Makes a zeroed semaphore nonzero. Unlike code of ours, it cannot be unloaded. */
  void (*post)(void *);
  int (*register_atfork)(void (*)(void), void (*)(void), void (*)(void), void *);
};

#ifdef __GLIBC__
extern int __register_atfork(void (*)(void), void (*)(void), void (*)(void), void *) WEAK;

static void *symbol_in(const struct link_map *object, const char *name) {
  const uint32_t *table = 0;
  const ElfW(Sym) *symbols = 0;
  const char *names = 0;
  for (const ElfW(Dyn) *entry = object->l_ld; entry->d_tag != DT_NULL; entry++) {
    word address = entry->d_un.d_ptr + (entry->d_un.d_ptr < object->l_addr ? object->l_addr : 0);
    if (entry->d_tag == DT_GNU_HASH) table = (const uint32_t *)address;
    if (entry->d_tag == DT_SYMTAB) symbols = (const ElfW(Sym) *)address;
    if (entry->d_tag == DT_STRTAB) names = (const char *)address;
  }
  if (!table || !symbols || !names) return 0;
  uint32_t hash = 5381;
  for (const char *letter = name; *letter; letter++) hash = hash * 33 + *letter;
  /* The table has its sizes, a Bloom filter, the buckets and then the chains. */
  const uint32_t *buckets = table + 4 + 2 * table[2], *chains = buckets + table[0];
  for (uint32_t at = buckets[hash % table[0]]; at >= table[1]; at++) {
    const char *rest = after(name, names + symbols[at].st_name);
    if (rest && !*rest) return (void *)(object->l_addr + symbols[at].st_value);
    if (chains[at - table[1]] & 1) break;
  }
  return 0;
}

static void *in_libc(const char *name, void *otherwise) {
  for (const struct link_map *object = &_r_debug ? _r_debug.r_map : 0; object; object = object->l_next) {
    const char *file = object->l_name;
    for (const char *letter = file; letter && *letter; letter++)
      if (*letter == '/') file = letter + 1;
    bool is_libc = file && (after("libc.so.", file) || after("libpthread.so.", file));
    void *found = is_libc ? symbol_in(object, name) : 0;
    if (found) return found;
  }
  return otherwise;
}
#else
static void *in_libc(const char *name, void *otherwise) { return otherwise; }

static int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *owner) {
  return pthread_atfork(prepare, parent, child);
}
#endif

static void post(void *semaphore) { __atomic_store_n((word *)semaphore, 1, __ATOMIC_RELEASE); }

static void find_libc(struct libc *libc) {
  libc->dl_iterate_phdr = in_libc("dl_iterate_phdr", dl_iterate_phdr);
  libc->key_create = in_libc("pthread_key_create", pthread_key_create);
  libc->setspecific = in_libc("pthread_setspecific", pthread_setspecific);
  libc->post = in_libc("sem_post", post);
  libc->register_atfork = in_libc("__register_atfork", __register_atfork);
}
