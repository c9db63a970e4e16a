//! Counters in IR, their runtime, and the recordings that they write.
