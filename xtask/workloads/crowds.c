/* Makes very many processes, libraries or threads: `crowds KIND COUNT`. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef SQLITE
#include <sqlite3.h>
#endif

static void (*works[1000])(int);
static int libraries;
static pthread_barrier_t all_alive;

static void *load(int number, void (**work)(int)) {
  char name[32];
  snprintf(name, sizeof name, "./%d.so", number);
  void *library = dlopen(name, RTLD_NOW);
  if (!library) exit(1);
  *work = (void (*)(int))dlsym(library, "work");
  return library;
}

static void *run_thread(void *unused) {
  for (int at = 0; at < libraries; at++) works[at](10);
#ifdef SQLITE
  sqlite3 *database;
  if (sqlite3_open(":memory:", &database) || sqlite3_exec(database, "create table t(a); insert into t values(1)", 0, 0, 0)) exit(1);
  sqlite3_close(database);
#endif
  pthread_barrier_wait(&all_alive);
  return unused;
}

static void run_threads(int count) {
  static pthread_t threads[1000];
  pthread_barrier_init(&all_alive, 0, count);
  for (int at = 0; at < count; at++) pthread_create(&threads[at], 0, run_thread, 0);
  for (int at = 0; at < count; at++) pthread_join(threads[at], 0);
}

/* Each child lives until the last one has been started. */
static void run_children(int count) {
  int ends[2];
  char letter;
  if (pipe(ends)) exit(1);
  for (int at = 0; at < count; at++)
    if (fork() == 0) close(ends[1]), _exit(read(ends[0], &letter, 1));
  close(ends[1]);
  while (wait(0) > 0) {}
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  int kind = argv[1][0], count = atoi(argv[2]);
  for (; kind == 'l' && libraries < count; libraries++) load(libraries, &works[libraries]);
  if (kind == 'l' || kind == 's') run_threads(count);
  if (kind == 'f') run_children(count);
  for (int at = 0; kind == 'r' && at < count; at++) {
    void *library = load(0, works);
    works[0](10);
    dlclose(library);
  }
}
