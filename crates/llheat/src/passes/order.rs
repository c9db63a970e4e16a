//! The orders of `--sort`.

use clap::ValueEnum;
use llheat_timing::{Breakdown, PassRow, View, ViewRow};

use crate::failure::Failure;
use crate::found::falling;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum Key {
    #[value(alias = "share")]
    Wall,
    Total,
    #[value(name = "self")]
    Own,
    User,
    System,
    #[value(alias = "count")]
    Instances,
    Mean,
    #[value(alias = "front-end", alias = "frontend")]
    FrontEnd,
    #[value(alias = "back-end", alias = "backend")]
    BackEnd,
    #[value(alias = "optimizer")]
    Optimiser,
    #[value(alias = "code-generation", alias = "codegen")]
    CodeGeneration,
    Name,
}

impl Key {
    pub fn check(self, view: View) -> Result<(), Failure> {
        let views = match (self, view) {
            (Self::User | Self::System, View::Pass | View::Instance) => return Ok(()),
            (Self::User | Self::System, _) => "pass or instance",
            (Self::FrontEnd | Self::BackEnd, View::File) => return Ok(()),
            (Self::FrontEnd | Self::BackEnd, _) => "file",
            (Self::Optimiser | Self::CodeGeneration, View::File | View::Function) => return Ok(()),
            (Self::Optimiser | Self::CodeGeneration, _) => "file or function",
            _ => return Ok(()),
        };
        Err(Failure::usage(
            "this view has no such column to sort by",
            format!("use it with --by {views}"),
        ))
    }

    /// Ties stay as they are, the largest first.
    pub fn passes(self, rows: &mut [PassRow]) {
        let size = |row: &PassRow| match self {
            Self::Total => row.total,
            Self::Own => row.own,
            Self::User => row.time.user,
            Self::System => row.time.system,
            Self::Instances => Some(row.instances? as f64),
            Self::Mean => Some(row.time.wall? / row.instances?.max(1) as f64),
            _ => None,
        };
        match self {
            Self::Name => rows.sort_by(|a, b| a.name.cmp(&b.name)),
            _ => rows.sort_by(|a, b| falling(size(a), size(b))),
        }
    }

    pub fn breakdown(self, breakdown: &mut Breakdown) {
        let size = |row: &ViewRow| match self {
            Self::Own => Some(row.own),
            Self::Instances => Some(row.count as f64),
            Self::Mean => row.mean(),
            Self::FrontEnd => row.split?.front_end,
            Self::BackEnd => row.split?.back_end,
            Self::Optimiser => row.split?.optimiser,
            Self::CodeGeneration => row.split?.code_generation,
            _ => None,
        };
        for rows in [&mut breakdown.rows, &mut breakdown.families] {
            match self {
                Self::Name => rows.sort_by(|a, b| a.name.cmp(&b.name)),
                _ => rows.sort_by(|a, b| falling(size(a), size(b))),
            }
        }
    }
}
