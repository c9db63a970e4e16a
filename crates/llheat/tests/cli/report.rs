//! `llheat report`.
