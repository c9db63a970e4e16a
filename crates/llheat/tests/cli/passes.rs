//! `llheat passes`.
