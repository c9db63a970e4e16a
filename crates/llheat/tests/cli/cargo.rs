//! `llheat cargo`.
