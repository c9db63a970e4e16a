volatile int sink;

#define CLEAR(rows, columns) for (int i = 0; i < rows; i++) for (int j = 0; j < columns; j++) sink = 0

static void with_goto(int n) {
again:
  sink++; // entries=2 iterations=7 header_count=7 backedges=5 min=1 max=6
  if (--n > 0) goto again;
}

static void unrolled(int n) {
  int rounds = (n + 3) / 4;
  switch (n % 4) {
  case 0: do { sink++; // entries=2 iterations=4 min=2 max=2 irreducible=true
  case 3:      sink++;
  case 2:      sink++;
  case 1:      sink++;
          } while (--rounds > 0);
  }
}

static void into_the_middle(int skip) {
  int i = 0;
  if (skip) goto middle;
  while (i < 4) { // entries=2 iterations=7 min=3 max=4 irreducible=true depth=1
    if (sink < 0) continue;
    for (int j = 0; j < 2; j++) // entries=7 iterations=14 irreducible=false depth=2
      sink++;
  middle:
    i++;
  }
}

static int interpret(const char *code) {
  static void *const labels[] = {&&stop, &&add, &&twice};
  int value = 0;
  goto *labels[*code++ - '0']; // entries=2 iterations=7 min=1 max=6
twice:
  value++;
add:
  value++;
  goto *labels[*code++ - '0'];
stop:
  return value;
}

static int find(int wanted) {
  for (int i = 0; i < 5; i++) { // entries=3 iterations=11 min=1 max=5
    int row = 10 * i;
    for (int j = 0; j < 5; j++) { // entries=11 iterations=49 min=1 max=5
      int cell = row + j;
      if (cell == wanted && i == 0) return 1;
      if (cell == wanted) goto found;
    }
  }
  return 0;
found:
  return 2;
}

int main(void) {
  with_goto(6), with_goto(0);
  unrolled(8), unrolled(9);
  into_the_middle(0), into_the_middle(1);
  sink = interpret("121210") + interpret("0");
  sink = find(0) + find(42) + find(99);

  do sink++; while (0);
  while (0) sink++;
  while (1) break;
  for (int i = 0; i < 9; i++) { sink++; break; }

  int n = 0;
  while (1) { // entries=1 iterations=8 header_count=8 min=8 max=8
    switch (n++) {
    case 1: case 2: continue;
    case 3: break;
    }
    if (n == 8) break;
  }
  for (;;) // entries=1 iterations=2
    for (int i = 0; i < 3; i++) // entries=2 iterations=5 min=2 max=3
      if (++n == 13) goto done;
done:
  while (({ for (;;) if (++n % 2) break; // entries=1 iterations=3 header_count=4 | entries=4 iterations=8
            n < 20; }))
    sink++;
  CLEAR(3, 20); // entries=1 iterations=3 | entries=3 iterations=60 min=20 max=20
  for (int i = 0; i < 6; i++) { // entries=1 iterations=6
    __asm__ goto("" :::: next);
    sink++;
  next:;
  }
}
