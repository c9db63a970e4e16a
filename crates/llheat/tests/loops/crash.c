// status: 1
volatile int sink, *volatile nowhere;

static void never(void) {
  for (int i = 0; i < 9; i++) sink++; // entries=0 iterations=0
}

int main(void) {
  for (int i = 0; i < 70; i++) // entries=1 iterations=70 header_count=71 max=70 quality=lower-bound
    if (sink < 0) never();
  for (int i = 0; i < 5000; i++) // entries=1 iterations=1000 header_count=1000 backedges=999 unfinished=1 quality=lower-bound
    if (i == 999) *nowhere = 1;
}
