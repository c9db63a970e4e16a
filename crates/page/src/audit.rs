//! The part of the page that comes from an audit.

use llheat_model::audit::{self, Finding};
use llheat_report::audit::columns;
use llheat_table::Column;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::values::{Fields, Text, encode};

#[derive(Serialize)]
pub struct Audit {
    errors: [f64; 2],
    functions: usize,
    coverage: f64,
    unsteady: usize,
    /// Each with the error that it adds, the worst first.
    passes: Vec<(Text, f64)>,
    findings: Vec<Box<RawValue>>,
}

impl Audit {
    pub fn new(audit: &audit::Audit) -> Self {
        let mut findings: Vec<&Finding> = audit.findings.iter().collect();
        findings.sort_by(|a, b| b.added.total_cmp(&a.added));
        let columns =
            columns().and([Column::new("explanation", |row: &Finding| row.cause.explanation())]);
        let fields = Fields::new(&columns, &["blocks", "reproducer", "explanation"], &[]);
        Self {
            errors: audit.errors,
            functions: audit.functions,
            coverage: audit.coverage,
            unsteady: audit.unsteady.len(),
            passes: audit.by_pass().into_iter().map(|(pass, added)| (pass.into(), added)).collect(),
            findings: encode(&findings, |&row| fields.of(row)),
        }
    }
}
