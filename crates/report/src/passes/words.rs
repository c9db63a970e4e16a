//! The headings of each view, and its fields in CSV.

use llheat_timing::View;

/// What a view calls things.
pub struct Words {
    pub by: &'static str,
    pub plural: &'static str,
    pub count: &'static str,
    pub caption: &'static str,
    pub fields: &'static [&'static str],
}

pub fn words(view: View) -> Words {
    match view {
        View::Function => Words {
            by: "function",
            plural: "functions",
            count: "files",
            caption: "Time in the optimiser and in code generation, summed over the files that compile it.",
            fields: &[
                "name",
                "symbol",
                "total",
                "self",
                "share",
                "count",
                "mean",
                "optimiser",
                "code_generation",
                "file",
                "longest",
            ],
        },
        View::Header => Words {
            by: "header",
            plural: "headers",
            count: "included",
            caption: "Totals have the headers within, so they overlap. Below each, the ways to it.",
            fields: &[
                "name", "total", "self", "share", "count", "mean", "direct", "file", "longest",
            ],
        },
        View::Template => Words {
            by: "template",
            plural: "templates",
            count: "instantiated",
            caption: "Totals have the instantiations within, so they overlap.",
            fields: &["name", "total", "self", "share", "count", "mean", "file", "longest"],
        },
        View::File | View::Pass | View::Instance => Words {
            by: "file",
            plural: "files",
            count: "compilations",
            caption: "Wall time of each compilation.",
            fields: &[
                "name",
                "path",
                "total",
                "self",
                "share",
                "count",
                "front_end",
                "back_end",
                "optimiser",
                "code_generation",
            ],
        },
    }
}
