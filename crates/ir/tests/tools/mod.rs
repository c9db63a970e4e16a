//! Runs LLVM's tools in a folder of their own. A missing tool fails the test.

use std::process::Command;

use llheat_ir::{Detail, Module, bitcode, text};

pub const DETAILS: [Detail; 4] =
    [Detail::Blocks, Detail::Calls, Detail::CodeGeneration, Detail::Full];

pub struct Folder(tempfile::TempDir);

impl Folder {
    /// With a copy of each file in `tests/sources`.
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        let sources = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sources");
        for source in std::fs::read_dir(sources).unwrap().map(Result::unwrap) {
            std::fs::copy(source.path(), folder.0.path().join(source.file_name())).unwrap();
        }
        folder
    }

    /// Splits `line` at blanks, and returns what the tool printed.
    pub fn run(&self, line: &str) -> Vec<u8> {
        let mut words = line.split_whitespace();
        let output = Command::new(words.next().unwrap()).args(words).current_dir(&self.0).output();
        let output = output.unwrap_or_else(|error| panic!("cannot run `{line}`: {error}"));
        assert!(output.status.success(), "{line}\n{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), content).unwrap();
    }

    /// Runs a tool that takes `-o`, and returns the file that it made.
    pub fn make(&self, name: &str, line: &str) -> Vec<u8> {
        self.run(&format!("{line} -o {name}"));
        self.read(name)
    }

    /// Runs a tool that makes bitcode, and holds our reading against that of the disassembly.
    pub fn agree(&self, version: u32, line: &str) -> Module {
        let bytes = self.make("made.bc", line);
        let printed = self.run(&format!("llvm-dis-{version} made.bc -o -"));
        let [.., full] = DETAILS.map(|detail| {
            let ours = bitcode::read(&bytes, detail).unwrap_or_else(|e| panic!("{line}: {e}"));
            let expected = text::read(&printed, detail).unwrap_or_else(|e| panic!("{line}: {e}"));
            // The smallest parts first, for a message that can be read.
            for (ours, expected) in ours.functions.iter().zip(&expected.functions) {
                for (block, other) in ours.blocks.iter().zip(&expected.blocks) {
                    assert_eq!(block, other, "{line}: @{}", ours.symbol);
                }
                assert_eq!(ours, expected, "{line}");
            }
            assert_eq!(ours.declarations, expected.declarations, "{line}");
            assert_eq!(ours, expected, "{line}");
            ours
        });
        full
    }
}
