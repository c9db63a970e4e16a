//! How a function's instructions are shown.
