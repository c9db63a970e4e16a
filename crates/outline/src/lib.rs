//! Loops as their authors wrote them, and the counts that go with them.
