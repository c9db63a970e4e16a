//! `llheat diff`.
