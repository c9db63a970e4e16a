//! Runs compilers and builds with counters.
