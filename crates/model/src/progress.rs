//! How long work tells its caller where it stands.

/// The CLI shows these on stderr. The library passes `()`, which ignores them.
pub trait Progress: Sync {
    /// Gives a line that stays on the screen, such as "building with `make`".
    fn note(&self, _message: &str) {}

    /// Begins a task of `steps` steps.
    fn start(&self, _task: &'static str, _steps: usize) {}

    /// Tells that the step of this name is done.
    fn step(&self, _name: &str) {}

    fn finish(&self) {}
}

impl Progress for () {}
