//! Enums whose variants have names that users see.

/// Defines an enum with each variant's name beside it, and `name()`.
#[macro_export]
macro_rules! named {
    ($(#[$outer:meta])* pub enum $kind:ident { $($(#[$inner:meta])* $variant:ident = $name:literal,)* }) => {
        $(#[$outer])*
        pub enum $kind { $($(#[$inner])* $variant,)* }

        impl $kind {
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}
