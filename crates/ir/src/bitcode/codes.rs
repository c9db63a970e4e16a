//! The numbers of blocks and records. LLVM never reuses one.

macro_rules! codes {
    ($($(#[$doc:meta])* $kind:ident { $($name:ident = $value:literal,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(super) struct $kind(pub u64);

        impl $kind {
            $(pub const $name: Self = Self($value);)*
        }

        impl From<u64> for $kind {
            fn from(code: u64) -> Self {
                Self(code)
            }
        }
    )*};
}

codes! {
    BlockId {
        BLOCK_INFO = 0,
        MODULE = 8,
        ATTRIBUTE_LISTS = 9,
        ATTRIBUTE_GROUPS = 10,
        CONSTANTS = 11,
        FUNCTION = 12,
        IDENTIFICATION = 13,
        NAMES = 14,
        METADATA = 15,
        ATTACHMENTS = 16,
        TYPES = 17,
        METADATA_KINDS = 22,
        STRING_TABLE = 23,
    }
    BlockInfoCode {
        SET_BLOCK = 1,
    }
    IdentificationCode {
        PRODUCER = 1,
        EPOCH = 2,
    }
    StringTableCode {
        BLOB = 1,
    }
    ModuleCode {
        VERSION = 1,
        VARIABLE = 7,
        FUNCTION = 8,
        ALIAS = 14,
        SOURCE_NAME = 16,
        IFUNC = 18,
    }
    AttributeCode {
        LIST = 2,
        GROUP = 3,
    }
    TypeCode {
        COUNT = 1,
        VOID = 2,
        INTEGER = 7,
        TYPED_POINTER = 8,
        ARRAY = 11,
        VECTOR = 12,
        LITERAL_STRUCT = 18,
        NAME = 19,
        NAMED_STRUCT = 20,
        FUNCTION = 21,
        POINTER = 25,
    }
    ConstantCode {
        SET_TYPE = 1,
        NULL = 2,
        INTEGER = 4,
        WIDE_INTEGER = 5,
        CAST = 11,
        ASSEMBLY_12 = 23,
        LOCAL_EQUIVALENT = 27,
        ASSEMBLY_13 = 28,
        NO_CFI = 29,
        ASSEMBLY = 30,
    }
    MetadataCode {
        VALUE = 2,
        TUPLE = 3,
        NAME = 4,
        DISTINCT_TUPLE = 5,
        KIND = 6,
        LOCATION = 7,
        NAMED_TUPLE = 10,
        ATTACHMENT = 11,
        FILE = 16,
        SUBPROGRAM = 21,
        LEXICAL_BLOCK = 22,
        LEXICAL_BLOCK_FILE = 23,
        STRINGS = 35,
        GLOBAL_ATTACHMENT = 36,
        INDEX_OFFSET = 38,
        INDEX = 39,
    }
    NameCode {
        VALUE = 1,
        BLOCK = 2,
    }
    /// The records of a function's block.
    Opcode {
        BLOCK_COUNT = 1,
        BINARY = 2,
        CAST = 3,
        EXTRACT_ELEMENT = 6,
        INSERT_ELEMENT = 7,
        SHUFFLE = 8,
        RETURN = 10,
        BRANCH = 11,
        SWITCH = 12,
        INVOKE = 13,
        UNREACHABLE = 15,
        PHI = 16,
        ALLOCA = 19,
        LOAD = 20,
        VA_ARG = 23,
        EXTRACT_VALUE = 26,
        INSERT_VALUE = 27,
        COMPARE = 28,
        SELECT = 29,
        INDIRECT_BRANCH = 31,
        SAME_LOCATION = 33,
        CALL = 34,
        LOCATION = 35,
        FENCE = 36,
        ATOMIC_UPDATE_12 = 38,
        RESUME = 39,
        ATOMIC_LOAD = 41,
        ELEMENT_POINTER = 43,
        STORE = 44,
        ATOMIC_STORE = 45,
        COMPARE_EXCHANGE = 46,
        LANDING_PAD = 47,
        CLEANUP_RETURN = 48,
        CATCH_RETURN = 49,
        CATCH_PAD = 50,
        CLEANUP_PAD = 51,
        CATCH_SWITCH = 52,
        OPERAND_BUNDLE = 55,
        UNARY = 56,
        CALL_BRANCH = 57,
        FREEZE = 58,
        ATOMIC_UPDATE = 59,
        BLOCK_ADDRESS_USERS = 60,
    }
}

impl ModuleCode {
    pub fn is_known(self) -> bool {
        matches!(self.0, 1..=8 | 10..=18)
    }
}

impl TypeCode {
    pub fn is_known(self) -> bool {
        matches!(self.0, 1..=26)
    }
}

impl MetadataCode {
    /// Whether LLVM 22 has this as a `DI...` node.
    pub fn is_debug_node(self) -> bool {
        matches!(self.0, 7 | 12..=34 | 37 | 40 | 41 | 44..=49)
    }
}

impl Opcode {
    /// `#dbg_value` and its kin, which are not instructions.
    pub fn is_debug_record(self) -> bool {
        matches!(self.0, 61..=66)
    }
}
