//! `llheat calls`.
