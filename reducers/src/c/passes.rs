//! The passes for C, coarse first.

use crate::language::Pass;

macro_rules! passes {
    ($($constant:ident $name:literal $description:literal,)*) => {
        $(pub static $constant: Pass = Pass { name: $name, description: $description };)*
        pub static PASSES: &[&Pass] = &[$(&$constant),*];
    };
}

passes! {
    PREPROCESS "preprocess" "Expand headers and macros, keeping pragmas",
    PROBE "probe" "Ask whether the test links the program, and whether it needs valid C",
    UNUSED "unused" "Delete declarations that nothing refers to",
    LINKAGE "linkage" "Make functions and variables external, so that each function stands alone",
    ISOLATE "isolate" "Run the program's operations on their own, with the values that they had",
    OUTPUT "output" "Print values directly in place of a checksum",
    FUNCTIONS "functions" "Delete a function, its body or its calls",
    STATEMENTS "statements" "Delete statements",
    UNWRAP "unwrap" "Replace a loop or branch by one of its parts",
    OPERANDS "operands" "Replace an expression by one of its operands",
    CONSTANTS "constants" "Replace an expression by a constant, such as the value that it had",
    PLACEHOLDERS "placeholders" "Replace an expression by a new variable",
    SCALARS "scalars" "Turn array elements, members and pointers into plain variables",
    PROPAGATE "propagate" "Replace a variable by its value, or by another variable",
    INITIALISERS "initialisers" "Shorten or delete initialisers",
    SIGNATURES "signatures" "Drop parameters and results",
    INLINE "inline" "Inline functions",
    MEMBERS "members" "Delete members and enumerators",
    QUALIFIERS "qualifiers" "Delete qualifiers, storage classes and attributes",
    TYPES "types" "Resolve typedefs and simplify types",
    LITERALS "literals" "Make numbers and strings small",
    REBUILD "rebuild" "Keep one value of a function, one store of two, or the last turns of a loop",
    TIDY "tidy" "Remove needless brackets, casts and empty statements",
    RENAME "rename" "Give short names in order of appearance",
    FORMAT "format" "Join declarations and lay the program out",
}
