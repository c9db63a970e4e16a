//! Puts data, style and script into one file.
//!
//! But for the title, users' text is only in the data, which is JSON under gzip and base64. So it
//! cannot end its element, and the script shows it only as text nodes.

use std::io::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use flate2::Compression;
use flate2::write::GzEncoder;
use llheat_model::text::printable;
use serde::Serialize;
use sha2::{Digest, Sha256};

/// Higher levels take twice the time to save a tenth of the bytes.
const COMPRESSION: Compression = Compression::new(3);

macro_rules! files {
    ($folder:literal: $($name:literal),* $(,)?) => {
        &[$(include_str!(concat!("../", $folder, "/", $name))),*]
    };
}

const STYLES: &[&str] = files!("style":
    "theme.css", "frame.css", "widgets.css", "lists.css", "pictures.css", "overview.css",
);

/// Each after those that it imports.
const MODULES: &[&str] = files!("script":
    "dom.js", "format.js", "heat.js", "route.js", "data.js", "links.js", "widgets.js",
    "list.js", "order.js", "conditions.js", "filters.js", "table.js", "picker.js", "histogram.js", "syntax.js",
    "lines.js", "canvas.js", "drawing.js", "flame.js", "theme.js", "help.js", "views/loops.js",
    "views/calls.js", "views/functions.js", "views/source.js", "views/graph.js",
    "views/trips.js", "views/audit.js", "views/passes.js", "views/timed.js",
    "views/flame.js", "views/samples.js", "views/assembly.js",
    "views/sides.js", "views/changes.js", "views/notes.js", "views/overview.js", "main.js",
);

const ICON: &str = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E\
    %3Cpath d='M1 10h4v5H1z' fill='%23f9b24e'/%3E%3Cpath d='M6 6h4v9H6z' fill='%23ec6a2c'/%3E\
    %3Cpath d='M11 1h4v14h-4z' fill='%23b8232f'/%3E%3C/svg%3E";

pub fn write(title: &str, data: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    let mut packer = GzEncoder::new(Vec::new(), COMPRESSION);
    packer.write_all(&serde_json::to_vec(data)?)?;
    let data = BASE64.encode(packer.finish()?);

    let title = printable(title).replace('&', "&amp;").replace('<', "&lt;");
    let style = STYLES.concat();
    let script: String = MODULES.iter().map(|module| unwrapped(module)).collect();
    let policy = format!(
        "default-src 'none'; script-src '{}'; style-src '{}'; img-src data:; base-uri 'none'; \
         form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
        digest(&script),
        digest(&style)
    );
    let version = env!("CARGO_PKG_VERSION");
    write!(
        out,
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="llheat {version}">
<title>{title} · llheat</title>
<link rel="icon" href="{ICON}">
<style>{style}</style>
</head>
<body>
<p class="waiting">This report shows itself with a script. If this text stays, save the file and open it in a browser that runs scripts.</p>
<script id="data" type="application/octet-stream">{data}</script>
<script type="module">{script}</script>
</body>
</html>
"#
    )
}

fn digest(text: &str) -> String {
    format!("sha256-{}", BASE64.encode(Sha256::digest(text)))
}

/// A module without its imports and exports. All modules then share one scope, so a name at the
/// top level of one must not be at that of another, and an import must not rename.
fn unwrapped(module: &str) -> String {
    let mut code = String::new();
    let mut is_import = false;
    for line in module.lines() {
        is_import |= line.starts_with("import ");
        if !is_import {
            code.extend([line.strip_prefix("export ").unwrap_or(line), "\n"]);
        }
        is_import &= !line.ends_with(';');
    }
    code
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_loses_only_its_imports_and_exports() {
        let module = "import {\n  a,\n} from \"./a.js\";\nexport const b = a;\n  export c;\n";
        assert_eq!(unwrapped(module), "const b = a;\n  export c;\n");
    }
}
