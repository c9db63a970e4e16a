#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

static pthread_key_t key;
static sem_t ready;

static void tidy(void *unused) {
  for (volatile int i = 0; i < 3; i++) {} // entries=200 iterations=600
}

static void *brief(void *unused) {
  pthread_setspecific(key, &key);
  for (int i = 0; i < 5000; i++) // entries=200 iterations=200000 unfinished=200
    if (i == 999) pthread_exit(0);
  return 0;
}

static void *endless(void *unused) {
  for (int i = 0;; i++) // entries=1 iterations=3 unfinished=1 quality=lower-bound
    if (i == 2) sem_post(&ready), pause();
}

int main(void) {
  pthread_t threads[10];
  sem_init(&ready, 0, 0);
  pthread_create(&threads[0], 0, endless, 0);
  sem_wait(&ready);
  pthread_key_create(&key, tidy);
  for (int round = 0; round < 20; round++) { // entries=1 iterations=20
    for (int i = 0; i < 10; i++) pthread_create(&threads[i], 0, brief, 0); // iterations=200
    for (int i = 0; i < 10; i++) pthread_join(threads[i], 0); // iterations=200
  }
}
