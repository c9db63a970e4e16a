//! Ranks loops and functions from counts of any origin.
