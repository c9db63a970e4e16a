//! What is known of rustc's steps by their names. From 1.42 on, nothing else shows their nesting.

use crate::Phase;

/// The main thread waits here for LLVM's.
pub const WAITING: &str = "finish_ongoing_codegen";
/// Its like in the versions that indent.
pub const OLD_WAITING: &str = "LLVM passes";

/// Each step with those directly within it, in any version that has both. A name that ends with
/// `_` stands for all that start so.
const WITHIN: &[(&str, &str)] = &[
    (
        "configure_and_expand",
        "crate_injection macro_expand_crate maybe_building_test_harness AST_validation \
         maybe_create_a_macro_crate resolve_crate complete_gated_feature_checking",
    ),
    ("macro_expand_crate", "expand_crate check_unused_macros"),
    ("expand_crate", "pre_AST_expansion_lint_checks"),
    (
        "resolve_crate",
        "finalize_ compute_effective_visibilities late_resolve_crate lint_reexports resolve_",
    ),
    ("create_global_ctxt", "setup_global_ctxt dep_graph_tcx_init"),
    (
        "misc_checking_1",
        "looking_for_ check_externally_implementable_items unused_lib_feature_checking",
    ),
    (
        "type_check_crate",
        "coherence_checking emit_ast_lowering_delayed_lints type_collecting wf_checking item_ \
         impl_wf_inference",
    ),
    ("coherence_checking", "unsafety_checking orphan_checking"),
    ("misc_checking_2", "match_checking liveness_"),
    (
        "misc_checking_3",
        "lint_checking check_lint_expectations privacy_checking_modules death_checking \
         unused_lib_feature_checking",
    ),
    ("lint_checking", "module_lints crate_lints"),
    ("generate_crate_metadata", "monomorphization_ partition_and_assert_distinct_symbols"),
    (
        "codegen_crate",
        "monomorphization_ partition_and_assert_distinct_symbols write_allocator_module \
         codegen_to_LLVM_IR find_cgu_reuse compile_first_CGU_batch",
    ),
    ("codegen_to_LLVM_IR", "compile_codegen_unit"),
    (
        "serialize_dep_graph",
        "incr_comp_persist_result_cache incr_comp_persist_dep_graph assert_dep_graph \
         check_dirty_clean check_clean",
    ),
    ("incr_comp_persist_result_cache", "incr_comp_serialize_result_cache"),
    ("incr_comp_serialize_result_cache", "encode_query_results"),
    ("encode_query_results", "encode_query_results_"),
    (WAITING, "join_worker_thread copy_all_cgu_workproducts_to_incr_comp_cache_dir"),
    ("link", "link_crate"),
    ("link_crate", "link_binary"),
    ("link_binary", "run_linker link_"),
];

/// At any depth, since rustc leaves out short steps.
pub fn is_within(inner: &str, outer: &str) -> bool {
    let is_it = |child: &str| {
        let is_prefix = child.ends_with('_') && inner.starts_with(child);
        inner == child || is_prefix && !is_parent_of(inner, outer) || is_within(inner, child)
    };
    inner != outer && children(outer).any(is_it)
}

pub fn has_children(step: &str) -> bool {
    children(step).next().is_some()
}

fn children(step: &str) -> impl Iterator<Item = &'static str> {
    let listed = WITHIN.iter().find(|(parent, _)| *parent == step);
    listed.into_iter().flat_map(|(_, children)| children.split(' '))
}

fn is_parent_of(outer: &str, inner: &str) -> bool {
    children(outer).any(|child| child == inner)
}

/// Whether it runs on LLVM's threads, while the main one goes on.
pub fn is_alongside(name: &str) -> bool {
    name.starts_with("LLVM_")
        || matches!(name, "llvm function passes" | "llvm module passes" | "codegen passes")
}

pub fn phase(name: &str) -> Phase {
    let is_in = |outer: &&str| name == *outer || is_within(name, outer);
    let is_upkeep = ["incr_comp_", "serialize_", "serialize ", "drop_", "free_"];
    match () {
        () if ["link", "linking"].iter().any(is_in) => Phase::Link,
        () if ["codegen_crate", "codegen", "translation", OLD_WAITING, WAITING]
            .iter()
            .any(is_in) =>
        {
            Phase::BackEnd
        }
        () if is_in(&"serialize_dep_graph") || is_upkeep.iter().any(|it| name.starts_with(it)) => {
            Phase::Other
        }
        () => Phase::FrontEnd,
    }
}
