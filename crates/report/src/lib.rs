//! Writes rows as tables, JSON, CSV and Markdown.
