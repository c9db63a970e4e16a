//! `llheat import`.
