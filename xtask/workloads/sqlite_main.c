/* Fills, indexes, joins, sorts and updates tables in memory. The argument is the number of rows. */
#include <stdio.h>
#include <stdlib.h>

#include "sqlite3.h"

static sqlite3 *database;

static void check(int status) {
  if (status == SQLITE_OK || status == SQLITE_DONE) return;
  fprintf(stderr, "%s\n", sqlite3_errmsg(database));
  exit(1);
}

static int print_row(void *unused, int count, char **values, char **names) {
  (void)unused, (void)names;
  for (int at = 0; at < count; at++) printf("%s%c", values[at], at + 1 < count ? ' ' : '\n');
  return 0;
}

static void run(const char *sql) { check(sqlite3_exec(database, sql, print_row, 0, 0)); }

int main(int argc, char **argv) {
  int rows = argc > 1 ? atoi(argv[1]) : 20000;
  check(sqlite3_open(":memory:", &database));
  run("PRAGMA temp_store = MEMORY;"
      "CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INT, price INT, note TEXT);"
      "CREATE TABLE customers(id INTEGER PRIMARY KEY, name TEXT);"
      "BEGIN");

  sqlite3_stmt *insert;
  char text[128];
  unsigned seed = 1;
  check(sqlite3_prepare_v2(database, "INSERT INTO orders VALUES(NULL, ?, ?, ?)", -1, &insert, 0));
  for (int row = 0; row < rows; row++) {
    seed = seed * 1664525 + 1013904223;
    snprintf(text, sizeof text, "order %u of lot %u", seed >> 8, seed % 97);
    sqlite3_bind_int(insert, 1, (seed >> 12) % (rows / 10 + 1));
    sqlite3_bind_int(insert, 2, (seed >> 4) % 1000);
    sqlite3_bind_text(insert, 3, text, -1, SQLITE_TRANSIENT);
    check(sqlite3_step(insert));
    check(sqlite3_reset(insert));
  }
  check(sqlite3_finalize(insert));
  for (int row = 0; row <= rows / 10; row++) {
    snprintf(text, sizeof text, "INSERT INTO customers VALUES(%d, 'name %d')", row, row * 7919 % 1000);
    run(text);
  }

  run("COMMIT;"
      "CREATE INDEX by_customer ON orders(customer);"
      "CREATE INDEX by_note ON orders(note);"
      "SELECT name, sum(price) FROM customers JOIN orders ON customer = customers.id"
      "  GROUP BY name ORDER BY 2 DESC LIMIT 1;"
      "SELECT count(*) FROM orders WHERE note LIKE '%7%lot 3%';"
      "SELECT count(DISTINCT substr(note, 7, 4)), avg(price) FROM orders;"
      "UPDATE orders SET price = price + 1, note = upper(note) WHERE id % 3 = 0;"
      "DELETE FROM orders WHERE price < 250;"
      "SELECT count(*) FROM orders");
  return sqlite3_close(database);
}
