/* The little that the runtime needs of the system.
 *
 * It calls the kernel directly: a program may define its own open or strlen, a sanitizer may
 * intercept them, and errno must stay as it was. */

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

typedef uint64_t word;

#define HIDDEN __attribute__((visibility("hidden")))
#define WEAK __attribute__((weak))

#pragma weak environ

enum { PAGE = 4096 };

/* Returns a negative errno on failure. */
static long call_kernel(long number, long a, long b, long c, long d, long e, long f) {
#if defined(__x86_64__)
  register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                   : "rcx", "r11", "memory");
  return number;
#elif defined(__aarch64__)
  register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b,
                   x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e,
                   x5 __asm__("x5") = f;
  __asm__ volatile("svc 0"
                   : "+r"(x0)
                   : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                   : "memory");
  return x0;
#else
#error "llheat counts programs for x86-64 and AArch64 Linux"
#endif
}

/* No two living threads have the same. A forked child keeps that of the thread that forked. */
static void *this_thread(void) {
  void *thread;
#if defined(__x86_64__)
  __asm__("mov %%fs:0, %0" : "=r"(thread));
#else
  __asm__("mrs %0, tpidr_el0" : "=r"(thread));
#endif
  return thread;
}

#define CALL_KERNEL(number, a, b, c, d, e, f, ...) \
  call_kernel(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define KERNEL(...) CALL_KERNEL(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

/* Zeroed memory, at `place` unless that is null. Counted code cannot go on without it. */
static void *allocate(void *place, word bytes) {
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (place ? MAP_FIXED : 0);
  long address = KERNEL(SYS_mmap, place, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (address < 0) __builtin_trap();
  return (void *)address;
}

static word round_up(word value, word unit) { return (value + unit - 1) / unit * unit; }

/* The same, but a forked child sees the same bytes as its parent, where the system allows. */
static void *allocate_shared(word bytes) {
  long address = KERNEL(SYS_mmap, 0, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  return address < 0 ? allocate(0, bytes) : (void *)address;
}

static long write_all(long file, const char *bytes, word length) {
  while (length > 0) {
    long written = KERNEL(SYS_write, file, bytes, length);
    if (written <= 0) return written ? written : -EIO;
    bytes += written, length -= written;
  }
  return 0;
}

/* A file past the limit would cost the program a SIGXFSZ. */
static bool is_allowed_size(word bytes) {
  struct rlimit limit;
  return KERNEL(SYS_prlimit64, 0, RLIMIT_FSIZE, 0, &limit) < 0 || bytes <= limit.rlim_cur;
}

/* What follows `prefix` in `text`, or null if it does not start so. */
static const char *after(const char *prefix, const char *text) {
  while (*prefix)
    if (*prefix++ != *text++) return 0;
  return text;
}

/* Twice the longest path, so that one which is cut off here is refused by the kernel. */
struct text {
  word length;
  char bytes[8192];
};

static void add(struct text *text, const char *more) {
  while (*more && text->length < sizeof text->bytes - 1) text->bytes[text->length++] = *more++;
  text->bytes[text->length] = 0;
}

static void set(struct text *text, const char *value) {
  text->length = 0;
  add(text, value);
}

static void add_number(struct text *text, word value, unsigned base, int least_digits) {
  char digits[24], *first = digits + sizeof digits;
  *--first = 0;
  for (; value || least_digits > 0; value /= base, least_digits--)
    *--first = "0123456789abcdef"[value % base];
  add(text, first);
}

static bool read_link(struct text *text, const char *path) {
  long length = KERNEL(SYS_readlinkat, AT_FDCWD, path, text->bytes, sizeof text->bytes - 1);
  text->length = length < 0 ? 0 : length;
  text->bytes[text->length] = 0;
  return length > 0;
}

/* Reads up to the next zero byte, and returns false at the end of the file. */
static bool read_string(struct text *text, long file) {
  char letter[2] = {0, 0};
  set(text, "");
  while (KERNEL(SYS_read, file, letter, 1) == 1 && *letter) add(text, letter);
  return text->length > 0;
}

/* The value may be in `room`. */
static const char *setting(const char *name_and_equals, struct text *room) {
  const char *value = 0;
  if (&environ && environ) {
    for (char **entry = environ; *entry && !value; entry++) value = after(name_and_equals, *entry);
  } else {
    /* Counted code may run before the C library has set `environ`. */
    long file = KERNEL(SYS_openat, AT_FDCWD, "/proc/self/environ", O_RDONLY | O_CLOEXEC);
    while (file >= 0 && !value && read_string(room, file)) value = after(name_and_equals, room->bytes);
    if (file >= 0) KERNEL(SYS_close, file);
  }
  return value && *value ? value : 0;
}

/* Tells the root directory from that of a `chroot`. */
static word root_identity(void) {
  struct stat root;
  return KERNEL(SYS_newfstatat, AT_FDCWD, "/", &root, 0) ? 0 : root.st_dev << 32 ^ root.st_ino;
}

/* Whether the program has privileges that its caller lacks, as a set-user-ID one does. */
static bool is_privileged(void) {
  if (KERNEL(SYS_getuid) != KERNEL(SYS_geteuid) || KERNEL(SYS_getgid) != KERNEL(SYS_getegid)) return true;
  word entry[2], is_secure = 0;
  long file = KERNEL(SYS_openat, AT_FDCWD, "/proc/self/auxv", O_RDONLY | O_CLOEXEC);
  if (file < 0) return file == -EACCES;
  while (KERNEL(SYS_read, file, entry, sizeof entry) == sizeof entry)
    if (entry[0] == AT_SECURE) is_secure = entry[1];
  KERNEL(SYS_close, file);
  return is_secure;
}

static word mix(word hash, word value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 29;
}

static word mix_text(word hash, const char *text) {
  while (*text) hash = mix(hash, *text++);
  return mix(hash, 0);
}
