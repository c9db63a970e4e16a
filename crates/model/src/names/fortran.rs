//! Flang's symbols. Names are in lower case, each after a capital that says what it is: a module,
//! a submodule, a host or a procedure.

const MAIN_PROGRAM: &str = "MAIN";

pub fn demangle(symbol: &str) -> Option<String> {
    // The body of a parallel region.
    if let Some((host, region)) = symbol.split_once("..omp_par") {
        return Some(format!("{}.omp_par{}", demangle(host)?, region.replace("..", ".")));
    }
    let tagged = symbol.strip_prefix("_Q")?;
    if tagged == "Qmain" {
        return Some(MAIN_PROGRAM.into());
    }
    let mut tags = tagged.matches(|letter: char| letter.is_ascii_uppercase());
    let is_procedure = tags.next_back() == Some("P") && tags.all(|tag| "MSF".contains(tag));
    let names = tagged.strip_prefix(['M', 'F', 'P'])?.split(['M', 'S', 'F', 'P']);
    let names = names.map(|name| if name.is_empty() { MAIN_PROGRAM } else { name });
    is_procedure.then(|| Vec::from_iter(names).join("::"))
}
