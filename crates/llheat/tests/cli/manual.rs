//! Help, man pages and completions.

use crate::sandbox::{Sandbox, check_all};

fn commands() -> Vec<String> {
    let help = Sandbox::new(&[]).run("llheat --help").stdout;
    let lines = help.split_once("Options:\n").unwrap().0.lines();
    let names = lines.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let names: Vec<String> =
        names.filter(|&name| !name.is_empty() && name != "help").map(Into::into).collect();
    assert!(names.len() >= 20, "{help}");
    names
}

#[test]
fn each_help_has_an_example_whose_flags_exist() {
    let sandbox = Sandbox::new(&[]);
    check_all(commands(), |name| {
        let help = sandbox.run(&format!("llheat help {name}")).stdout;
        let (flags, examples) = help.split_once("\nExample").ok_or(format!("{name} has none"))?;
        let uses: Vec<&str> = examples.split(&format!("llheat {name}")).skip(1).collect();
        let words = uses.iter().flat_map(|rest| {
            let words = rest.split(['\n', '|', '&', '\'']).next().unwrap().split(' ');
            words.take_while(|&word| word != "--")
        });
        // What follows these is for another program.
        let passes_on = ["cc", "c++", "fc", "cargo"].contains(&&*name);
        match words.filter(|word| word.starts_with("--")).find(|&flag| !flags.contains(flag)) {
            Some(flag) if !passes_on => Err(format!("{name} has no {flag}")),
            _ if uses.is_empty() => Err(format!("no example uses {name}")),
            _ => Ok(()),
        }
    });
}

#[test]
fn each_command_has_a_man_page_that_groff_takes() {
    let sandbox = Sandbox::new(&[]);
    sandbox.run("llheat man -o 'my pages/man1'");
    for page in commands().iter().map(|name| format!("llheat-{name}")).chain(["llheat".into()]) {
        let shown = sandbox
            .run(&format!("groff -k -man -Tutf8 -P-cbou -ww -Wbreak 'my pages/man1/{page}.1'"));
        assert_eq!(shown.stderr, "", "{page}");
        let examples = shown.stdout.split_once("EXAMPLES").unwrap().1;
        assert!(examples.contains("llheat "), "{page}");
    }
    // The pages come from clap's own list, so no command is missing from the help's groups.
    assert_eq!(sandbox.path("my pages/man1").read_dir().unwrap().count(), commands().len() + 1);
    assert_eq!(
        sandbox.run("llheat man calls").stdout,
        sandbox.read("my pages/man1/llheat-calls.1")
    );
    sandbox.try_run("llheat man nothing").assert_says(2, "there is no command nothing");
}

#[test]
fn bash_completes_commands_flags_and_values() {
    let sandbox = Sandbox::new(&[(
        "complete",
        r#"source <(llheat completions bash)
        COMP_WORDS=(llheat "$@"); COMP_CWORD=$#
        _llheat llheat "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}""#,
    )]);
    let completed = |words| sandbox.run(&format!("bash complete {words}")).stdout;
    assert_eq!(completed("lo"), "loops\n");
    assert_eq!(completed("loops --group"), "--group-templates\n");
    assert_eq!(completed("passes --format j"), "json\n");
    for shell in ["zsh", "fish", "elvish", "powershell"] {
        assert!(
            sandbox.run(&format!("llheat completions {shell}")).stdout.contains("group-templates")
        );
    }
}
