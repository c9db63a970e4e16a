int digits(unsigned number) {
  int count = 0;
  do count++;
  while (number /= 10);
  return count;
}
