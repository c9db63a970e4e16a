//! `llheat record` and `llheat tree`.
