//! Inputs as other versions, platforms and tools write them.

mod advice;
mod builds;
mod iterations;
mod profiles;
mod stacks;
mod timings;

use crate::sandbox::Sandbox;

#[test]
fn an_empty_file_is_called_empty() {
    let sandbox = Sandbox::new(&[("nothing", ""), ("nothing.ll", "")]);
    for command in ["loops", "functions", "tree", "passes", "check", "report"] {
        sandbox.try_run(&format!("llheat {command} nothing")).assert_says(1, "nothing is empty");
    }
    sandbox.try_run("llheat blocks nothing.ll").assert_says(1, "nothing.ll is empty");
    sandbox.try_run(": | llheat tree -").assert_says(1, "standard input is empty");
}
