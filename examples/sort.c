/* Quicksort, with insertion sort for the short stretches. */
#include "random.h"

enum { COUNT = 200000, SHORT = 12 };

static void insertion_sort(int *values, int count) {
  for (int i = 1; i < count; i++) {
    int value = values[i], at = i;
    while (at > 0 && values[at - 1] > value) {
      values[at] = values[at - 1];
      at--;
    }
    values[at] = value;
  }
}

static int partition(int *values, int count) {
  int pivot = values[(count - 1) / 2], low = 0, high = count - 1;
  for (;;) {
    while (values[low] < pivot) low++;
    while (values[high] > pivot) high--;
    if (low >= high) return high + 1;
    int moved = values[low];
    values[low++] = values[high];
    values[high--] = moved;
  }
}

static void quicksort(int *values, int count) {
  while (count > SHORT) {
    int left = partition(values, count);
    quicksort(values, left);
    values += left, count -= left;
  }
  insertion_sort(values, count);
}

int main(void) {
  static int values[COUNT];
  fill_random(values, COUNT, 1000000);
  quicksort(values, COUNT);
  for (int i = 1; i < COUNT; i++)
    if (values[i - 1] > values[i]) return 1;
  return 0;
}
