#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* The same numbers on every run, each below `limit`. */
void fill_random(int *values, int count, int limit);

#ifdef __cplusplus
}
#endif
