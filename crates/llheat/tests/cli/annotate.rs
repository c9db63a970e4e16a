//! `llheat annotate` and `llheat samples`.
