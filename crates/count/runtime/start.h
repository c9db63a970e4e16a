/* Works out, once, which program this is and where its recording goes. */

extern struct module __start_llheat_modules[] WEAK HIDDEN;
extern struct module __stop_llheat_modules[] WEAK HIDDEN;

HIDDEN struct image __llheat_image = {.first = __start_llheat_modules, .last = __stop_llheat_modules};

/* Images find one another through this note, which needs no exported symbol. */
__asm__(".pushsection .note.llheat, \"a\", %note\n"
        ".balign 4\n"
        ".long 7, 4, 2\n"
        ".asciz \"llheat\"\n"
        ".balign 4\n"
        ".long __llheat_image - .\n"
        ".popsection");

/* `llheat run` writes the path of a folder of its own over this text, in the object file. */
HIDDEN char __llheat_run_folder[1024] = "@llheat-run-folder@";

/* A path in that folder, or null in a program that was built another way. */
static const char *in_run_folder(struct process *process, const char *name) {
  if (*__llheat_run_folder != '/') return 0;
  set(&process->other_path, __llheat_run_folder), add(&process->other_path, name);
  return process->other_path.bytes;
}

struct survey {
  struct process *process;
  const char *name;
  word build;
  int objects_seen;
  bool is_executable_counted;
};

static word mix_code(word hash, const struct image *image) {
  for (const struct module *module = image->first; module < image->last; module++)
    hash = mix(hash, module->code_id);
  return hash;
}

static struct image *image_in(const struct dl_phdr_info *object) {
  for (int at = 0; at < object->dlpi_phnum; at++) {
    const ElfW(Phdr) *segment = &object->dlpi_phdr[at];
    if (segment->p_type != PT_NOTE || segment->p_align > 4) continue;
    const char *next = (const char *)(object->dlpi_addr + segment->p_vaddr);
    for (const char *end = next + segment->p_memsz; next + sizeof(ElfW(Nhdr)) <= end;) {
      const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)next;
      const char *name = (const char *)(note + 1), *value = name + (note->n_namesz + 3) / 4 * 4;
      if (note->n_type == NOTE_TYPE && note->n_namesz == 7 && after("llheat", name))
        return (struct image *)(value + *(const int32_t *)value);
      next = value + (note->n_descsz + 3) / 4 * 4;
    }
  }
  return 0;
}

static int survey_object(struct dl_phdr_info *object, size_t size, void *data) {
  struct survey *survey = data;
  struct image *image = image_in(object);
  bool is_executable = survey->objects_seen++ == 0;
  (void)size;
  if (!image || image->first == image->last) return 0;
  if (image == &__llheat_image) survey->name = is_executable ? "" : object->dlpi_name;
  if (image->process) survey->process = image->process;
  survey->is_executable_counted |= is_executable;
  /* A host without counters, such as an interpreter, is one program whatever it loads. */
  if (survey->is_executable_counted) survey->build = mix_code(survey->build, image);
  return 0;
}

/* Zero if it has none, or if /proc does not say. */
static word parent_of(word process_id, struct text *room) {
  set(room, "/proc/"), add_number(room, process_id, 10, 1), add(room, "/stat");
  long file = KERNEL(SYS_openat, AT_FDCWD, room->bytes, O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  long end = KERNEL(SYS_read, file, room->bytes, 128);
  KERNEL(SYS_close, file);
  /* "12 (any name) S 11 ..." */
  while (end > 0 && room->bytes[end - 1] != ')') end--;
  word parent = 0;
  for (const char *digit = room->bytes + end + 3; end > 0 && *digit >= '0' && *digit <= '9'; digit++)
    parent = parent * 10 + (*digit - '0');
  return parent;
}

/* A library that a host without counters has loaded goes under the program that started the host,
 * if that lies in the folder which `llheat cargo` names. */
static bool find_starting_program(struct process *process) {
  struct text *link = &process->other_path;
  const char *root = process->has_counted_executable ? 0 : setting("LLHEAT_PROGRAMS=", &process->program);
  for (word id = root ? KERNEL(SYS_getppid) : 0; id != 0; id = parent_of(id, link)) {
    set(link, "/proc/"), add_number(link, id, 10, 1), add(link, "/exe");
    if (read_link(&process->path, link->bytes) && after(root, process->path.bytes)) return true;
  }
  return false;
}

#pragma weak program_invocation_name

static void find_program(struct process *process) {
  struct text *path = &process->path;
  if (!find_starting_program(process) && !read_link(path, "/proc/self/exe"))
    set(path, &program_invocation_name && program_invocation_name ? program_invocation_name : "program");
  for (char *end = path->bytes; *end; end++) {
    const char *rest = after(" (deleted)", end);
    if (rest && !*rest) end[0] = end[1] = 0;
  }
  /* A program built from loose files goes by its source's path, not by a temporary one. */
  const char *root = in_run_folder(process, "/programs");
  const char *below = root ? after(root, path->bytes) : 0;
  set(&process->program, below ? below : path->bytes);
}

/* Test runners such as lit clear the environment, so `llheat run` also leaves a link under its
 * process id. Only the processes that it started find that. */
static const char *linked_folder(struct process *process) {
  struct text *link = &process->other_path, *target = &process->path;
  if (!in_run_folder(process, "/out")) return 0;
  for (word id = KERNEL(SYS_getppid); id != 0; id = parent_of(id, target)) {
    in_run_folder(process, "/out."), add_number(link, id, 10, 1);
    if (read_link(target, link->bytes)) return target->bytes;
  }
  return 0;
}

static void find_folder(struct process *process) {
  struct text *folder = &process->folder;
  const char *name = setting("LLHEAT_OUT=", &process->path);
  if (!name) name = linked_folder(process);
  if (!name) name = "llheat-out";
  const char *rest = after("/dev/null", name);
  process->is_recording = !rest || *rest;
  long length = *name == '/' ? 0 : KERNEL(SYS_getcwd, folder->bytes, sizeof folder->bytes);
  if (length > 0) folder->length = length - 1, add(folder, "/");
  add(folder, name);
  /* A set-user-ID program must not write where its caller says. */
  if (process->is_recording && is_privileged()) {
    process->is_recording = false;
    warn_once(process, -EPERM);
  }
}

static void survey_objects(struct survey *survey) {
  struct libc libc;
  find_libc(&libc);
  survey->process = 0, survey->name = "", survey->build = 0;
  survey->objects_seen = 0, survey->is_executable_counted = false;
  if (libc.dl_iterate_phdr) libc.dl_iterate_phdr(survey_object, survey);
  if (survey->objects_seen == 0) survey->build = mix_code(0, &__llheat_image), survey->is_executable_counted = true;
}

/* A host without counters may unload its last counted library, and load one again later. The
 * process is then found by the name of its mapping. */
#define PROCESS_NAME "llheat-process"

static struct process *find_named_process(void) {
  static const char wanted[] = "/memfd:" PROCESS_NAME;
  char piece[512];
  word address = 0, matched = 0;
  bool is_in_address = true;
  long file = KERNEL(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC), length;
  if (file < 0) return 0;
  while (wanted[matched] && (length = KERNEL(SYS_read, file, piece, sizeof piece)) > 0)
    for (const char *letter = piece; letter < piece + length && wanted[matched]; letter++) {
      matched = *letter == wanted[matched] ? matched + 1 : 0;
      is_in_address &= *letter != '-';
      if (is_in_address) address = address * 16 + (*letter <= '9' ? *letter - '0' : *letter - 'a' + 10);
      if (*letter == '\n') address = 0, is_in_address = true;
    }
  KERNEL(SYS_close, file);
  return wanted[matched] ? 0 : (struct process *)address;
}

static struct process *new_named_process(void) {
  long file = is_allowed_size(sizeof(struct process)) ? KERNEL(SYS_memfd_create, PROCESS_NAME, 1) : -1, address = -1;
  if (file >= 0 && KERNEL(SYS_ftruncate, file, sizeof(struct process)) == 0)
    address = KERNEL(SYS_mmap, 0, sizeof(struct process), PROT_READ | PROT_WRITE, MAP_PRIVATE, file);
  if (file >= 0) KERNEL(SYS_close, file);
  return address < 0 ? allocate(0, sizeof(struct process)) : (struct process *)address;
}

/* Set where the program has no start-up code, and so no end that we would hear of. */
static bool is_freestanding;

static struct process *start_process(const struct survey *survey) {
  struct process *process = survey->is_executable_counted ? allocate(0, sizeof *process) : new_named_process();
  process->family = allocate_shared(sizeof(struct family));
  process->has_counted_executable = survey->is_executable_counted;
  process->build = survey->build;
  process->id = KERNEL(SYS_getpid);
  process->root = root_identity();
  process->stack = (word)&process;
  find_libc(&process->libc);
  find_program(process);
  if (!is_freestanding) find_folder(process);
  return process;
}

/* Machine counts come first, where their code expects them. Returns the number of bytes. */
static word lay_out(struct image *image, char **section) {
  word bytes = 0;
  for (struct module *module = image->first; module < image->last; module++)
    if (module->section && (!*section || module->section < *section)) *section = module->section;
  for (struct module *module = image->first; module < image->last; module++)
    if (module->section) module->offset = module->section - *section, bytes += module->words * sizeof(word);
  for (struct module *module = image->first; module < image->last; module++)
    if (!module->section) module->offset = bytes, bytes += module->words * sizeof(word);
  return bytes;
}

static void make_model(struct process *process, struct account *account, const char *name) {
  const struct image *image = account->image;
  word count = image->last - image->first, name_bytes = 0;
  while (name[name_bytes]) name_bytes++;
  word bytes = sizeof(struct header) + 3 * sizeof(word) * count + process->program.length + name_bytes;
  account->header_bytes = round_up(bytes, 64);
  /* A mapping begins at a page, and the words must have their section's place in theirs. */
  if (account->section) account->header_bytes += ((word)account->section - account->header_bytes) % PAGE;
  account->first_records = take_memory(process, count * sizeof(word));
  struct header *model = account->model = take_memory(process, account->header_bytes);
  model->version = VERSION;
  model->marks = account->section ? IS_PADDED : 0;
  model->build = process->build;
  model->program_bytes = process->program.length;
  model->image_bytes = name_bytes;
  /* In the order of their words, which is nearly always that of the section. */
  for (word offset = 0, at = 0, misses = 0; model->module_count < count && misses <= count; at = (at + 1) % count) {
    const struct module *module = &image->first[at];
    misses++;
    if (module->offset != offset) continue;
    account->machine_modules += module->section != 0;
    account->first_records[model->module_count] = module->first_record;
    model->modules[model->module_count].map_id = module->map_id;
    model->modules[model->module_count].code_id = module->code_id;
    model->modules[model->module_count++].words = module->words;
    offset += module->words * sizeof(word), misses = 0;
  }
  volatile char *end = (char *)&model->modules[count];
  for (const char *from = process->program.bytes; *from;) *end++ = *from++;
  for (const char *from = name; *from;) *end++ = *from++;
}

static struct account *find_account(struct process *process, struct image *image, const char *name) {
  char *section = 0;
  word bytes = lay_out(image, &section), id = mix_text(mix_text(process->build, process->program.bytes), name);
  for (struct module *module = image->first; module < image->last; module++)
    id = mix(mix(id, module->map_id), module->code_id);
  struct account *account = process->accounts;
  while (account && (account->id != id || account->image)) account = account->next;
  bool is_new = !account;
  if (is_new) account = take_memory(process, sizeof *account);
  account->image = image;
  account->section = section;
  if (!is_new) return account;
  account->id = id;
  make_model(process, account, name);
  account->bytes = account->header_bytes + bytes;
  account->next = process->accounts;
  __atomic_store_n(&process->accounts, account, __ATOMIC_RELEASE);
  return account;
}
