//! What the fuzz targets share. Whatever a reader accepts must also survive the steps after it.

use std::path::Path;
use std::sync::LazyLock;
use std::{fs, io};

use llheat_ir::Module;
use llheat_model::Program;
use llheat_profile::{Encoding, Source};
use llheat_report::{Row, Table};
use llheat_table::{Format, Writer};
use llheat_timing::View;
use llheat_weights::ProgramModules;

pub const VIEWS: [View; 5] =
    [View::Instance, View::File, View::Function, View::Header, View::Template];

/// The fuzzer's view of coverage must not depend on how threads were scheduled.
pub fn use_one_thread() {
    _ = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global();
}

/// For the readers that take paths.
pub fn scratch() -> &'static Path {
    static FOLDER: LazyLock<tempfile::TempDir> =
        LazyLock::new(|| tempfile::tempdir().expect("a scratch folder can be made"));
    FOLDER.path()
}

pub fn write(path: &Path, bytes: &[u8]) {
    (path.parent().map_or(Ok(()), fs::create_dir_all))
        .and_then(|()| fs::write(path, bytes))
        .expect("the scratch folder can be written");
}

pub fn use_modules(modules: Vec<Module>) {
    let modules = ProgramModules { name: "program".into(), modules, profile_use: None };
    llheat_weights::programs(vec![modules]).programs.iter().for_each(use_program);
}

pub fn use_program(program: &Program) {
    print(&llheat_analysis::loop_rows(program));
    print(&llheat_analysis::block_rows(program));
    print(&llheat_analysis::function_rows(program));
    print(&llheat_analysis::check_rows(program));
    print(&llheat_analysis::calls::calls(program, Default::default()).rows);
}

fn print<R: Row>(rows: &[R]) {
    for format in [Format::Table, Format::Json] {
        Table::new(rows)
            .write(3, &mut Writer::new(format, Some(80), &Default::default(), &[], &mut io::sink()))
            .expect("a sink takes all");
    }
}

/// Sums a profile with itself. What is written of the sum must read back.
pub fn use_profile(bytes: &[u8]) {
    let Ok(profile) = llheat_profile::read(bytes) else { return };
    let mut sum = llheat_profile::Sum::default();
    sum.add(profile, 3, Source(0));
    sum.add(llheat_profile::read(bytes).expect("it was read before"), 1, Source(1));
    let Ok(Some(sum)) = sum.finish(|_| String::new(), &mut Vec::new()) else { return };
    _ = sum.encode(Encoding::Text, &mut Vec::new());
    if let Ok(written) = sum.encode(Encoding::Binary { llvm: 22 }, &mut Vec::new()) {
        llheat_profile::read(&written).expect("a written profile reads back");
    }
}

pub fn use_times(sum: &llheat_timing::Sum) {
    for row in sum.passes().rows.into_iter().chain(sum.instances().rows) {
        assert!(row.time.wall.is_none_or(|wall| wall.is_finite() && wall >= 0.0));
    }
    for view in [View::File, View::Function, View::Header, View::Template] {
        assert!(sum.breakdown(view).rows.iter().all(|row| row.total.is_finite()));
    }
}

pub fn use_stacks(profile: &llheat_perf::Profile) {
    let simple = profile.simplified();
    let total = |tree: llheat_perf::Tree| {
        tree.roots.iter().fold(0u64, |sum, &it| sum.saturating_add(tree.nodes[it].total.period))
    };
    assert_eq!(total(simple.top_down()), total(simple.callers(None)));
    assert!(simple.flat().len() <= simple.functions.values().len());
    assert!(profile.by_pass().table.unexplained.share <= 1.0);
}
