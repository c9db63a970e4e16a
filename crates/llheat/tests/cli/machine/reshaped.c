#define APART __attribute__((noinline))
struct node { struct node *next; int key; };
volatile int sink;
APART int less(struct node *a, struct node *b) { return sink++, a->key - b->key; }
APART struct node *merge(struct node *a, struct node *b) {
  struct node *first, **end = &first;
  for (;;) {
    if (less(a, b) <= 0) {
      *end = a, end = &a->next, a = a->next;
      if (!a) { *end = b; break; }
    } else {
      *end = b, end = &b->next, b = b->next;
      if (!b) { *end = a; break; }
    }
  }
  return first;
}
APART int above(const int *keys, int key) {
  int at;
  for (at = 0; keys[at] <= key; at++) {}
  return at;
}
APART int resume(struct node *at) {
  int sum = 0;
  for (int round = 0; round < sink % 7 + 3; round++) {
  again:
    if (at->key % 3) { at = at->next; goto again; }
    sum += less(at, at);
    if (sink % 4 == 0) goto again;
  }
  return sum;
}
static struct node nodes[60];
static int keys[] = {1, 3, 5, 7, 100};
int main(void) {
  for (int i = 0; i < 60; i++)
    nodes[i] = (struct node){i % 30 < 29 ? &nodes[i + 1] : 0, i % 30 * (2 + i / 30) + 1};
  return !(resume(merge(nodes, nodes + 30)) + above(keys, sink % 9) + above(keys, 6));
}
