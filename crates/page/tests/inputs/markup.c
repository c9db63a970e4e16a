// </script><img src=x onerror="alert(1)"><!-- &amp;
int named(int n) __asm__("</script><img src=x onerror=alert(2)>&lt;");
int named(int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) sum += i; /* <b>bold</b> */
  return sum;
}
int main(void) { return named(3) - 3; }
