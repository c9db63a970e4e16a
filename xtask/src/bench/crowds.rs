//! What counting costs where there are very many loops, processes, libraries or threads.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::{in_turns, recording_bytes};
use crate::packages::NEWEST_CLANG;
use crate::programs::{Programs, workload_file};
use crate::shell::{self, CommandExt};

pub fn run(llheat: &Path, programs: &Programs) -> Result<()> {
    let folder = shell::fresh_folder("bench/crowds")?;
    let loops = "for (int i = 0; i < 3; i++) g();\n".repeat(2000);
    fs::write(
        folder.join("loops.c"),
        format!("volatile int s; void g(void) {{ s++; }} int main(void) {{\n{loops}}}"),
    )?;
    fs::write(
        folder.join("work.c"),
        "volatile int s; void work(int n) { for (int i = 0; i < n; i++) s++; }",
    )?;
    fs::copy(workload_file("crowds.c"), folder.join("crowds.c"))?;
    let shell = |is_counted: bool, script: &str| {
        let compiler = if is_counted {
            format!("\"$0\" cc --clang {NEWEST_CLANG}")
        } else {
            NEWEST_CLANG.into()
        };
        let script = format!(
            "cc() {{ {compiler} -w -O2 \"$@\"; }}; mkdir -p {is_counted}; cd {is_counted}; {script}"
        );
        let mut command = Command::new("sh");
        command
            .args(["-ec", &script])
            .arg(llheat)
            .env("SQLITE", &programs.sqlite.folder)
            .env("LLHEAT_OUT", "recording");
        command.current_dir(&folder).read().map(drop)
    };
    let build = "cc -fPIC -shared ../work.c -o work.so; for i in $(seq 0 199); do cp work.so $i.so; done
        cc -O0 -I\"$SQLITE\" -DSQLITE ../crowds.c \"$SQLITE/sqlite3.c\" -lm -o sqlite; cc ../crowds.c -o crowds";
    [false, true].into_iter().try_for_each(|is_counted| shell(is_counted, build))?;
    println!("{:36} {:>8} {:>8} {:>6} {:>10}", "", "plain", "counted", "", "recording");
    for (name, script, rounds) in [
        ("compiling 2,000 loops in a function", "cc -c ../loops.c", 1),
        ("2,000 live forks", "./crowds forks 2000", 3),
        ("200 libraries on 200 threads", "./crowds libraries 200", 3),
        ("3,000 dlopens", "./crowds reloads 3000", 3),
        ("1,000 threads of SQLite", "./sqlite sqlite 1000", 3),
    ] {
        let recording = folder.join("true/recording");
        _ = fs::remove_dir_all(&recording);
        let times = in_turns(rounds, 2, |at| shell(at == 1, script))?;
        let megabytes = recording_bytes(&recording)? as f64 / 1e6;
        println!(
            "{name:36} {:>6.2} s {:>6.2} s {:>5.1}x {megabytes:>7.1} MB",
            times[0],
            times[1],
            times[1] / times[0]
        );
    }
    Ok(())
}
