//! How call trees are shown.
