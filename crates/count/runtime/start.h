/* Works out, once, which program this is and where its recording goes. */

extern struct module __start_llheat_modules[] __attribute__((weak)) HIDDEN;
extern struct module __stop_llheat_modules[] __attribute__((weak)) HIDDEN;

HIDDEN struct image __llheat_image = {.first = __start_llheat_modules, .last = __stop_llheat_modules};

/* Images find one another through this note, which needs no exported symbol. */
__asm__(".pushsection .note.llheat, \"a\", %note\n"
        ".balign 4\n"
        ".long 7, 4, 1\n"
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
      if (note->n_type == VERSION && note->n_namesz == 7 && after("llheat", name))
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
  if (image == &__llheat_image) image->name = is_executable ? "" : object->dlpi_name;
  if (image->process) survey->process = image->process;
  survey->is_executable_counted |= is_executable;
  /* A host without counters, such as an interpreter, is one program whatever it loads. */
  if (survey->is_executable_counted) survey->build = mix_code(survey->build, image);
  return 0;
}

static void find_program(struct process *process) {
  struct text *path = &process->path;
  if (!read_link(path, "/proc/self/exe")) {
    const char *name = getauxval ? (const char *)getauxval(AT_EXECFN) : 0;
    set(path, name ? name : "program");
  }
  for (char *end = path->bytes; *end; end++) {
    const char *rest = after(" (deleted)", end);
    if (rest && !*rest) end[0] = end[1] = 0;
  }
  /* A program built from loose files goes by its source's path, not by a temporary one. */
  const char *root = in_run_folder(process, "/programs");
  const char *below = root ? after(root, path->bytes) : 0;
  set(&process->program, below ? below : path->bytes);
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
  if (process->is_recording && getauxval && getauxval(AT_SECURE)) {
    process->is_recording = false;
    warn_once(process, -EPERM);
  }
}

/* Returns whether this is the first image of the process to start. */
static bool start_image(struct image *image) {
  struct survey survey = {0};
  image->name = "";
  if (dl_iterate_phdr) dl_iterate_phdr(survey_object, &survey);
  else survey.build = mix_code(0, image);

  struct process *process = survey.process;
  if (!process) {
    process = allocate(0, sizeof *process);
    process->has_warned = allocate_shared(sizeof(bool));
    process->build = survey.build;
    find_program(process);
    find_folder(process);
  }
  image->id = mix_text(mix_text(process->build, process->program.bytes), image->name);
  for (struct module *module = image->first; module < image->last; module++) {
    module->first_word = image->words;
    image->words += module->words;
    image->id = mix(mix(image->id, module->map_id), module->code_id);
  }
  image->process = process;
  return !survey.process;
}
