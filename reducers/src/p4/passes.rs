//! The names of the P4 passes.

use crate::language::Pass;

macro_rules! passes {
    ($($id:ident $name:literal $description:literal)*) => {
        $(pub static $id: Pass = Pass { name: $name, description: $description };)*
        pub static PASSES: &[&Pass] = &[$(&$id),*];
    };
}

passes! {
    MACROS "p4-macros" "Expand macros and conditionals, keeping #include lines"
    PACKAGE "p4-package" "Drop the package, or replace it by one that holds a single parser or control"
    UNUSED "p4-unused" "Delete declarations that nothing uses"
    DECLARATIONS "p4-declarations" "Delete a field, variable, action, table, state or block with its uses"
    PARAMETERS "p4-parameters" "Drop a parameter with its arguments, or make it a variable"
    TABLES "p4-tables" "Delete keys with their columns, actions with their entries, entries and properties"
    TRANSITIONS "p4-transitions" "Delete select cases and keys, take one branch, or start in a later state"
    STATEMENTS "p4-statements" "Delete statements and empty blocks"
    BRANCHES "p4-branches" "Replace a statement by a statement or a call inside it"
    CONSTANTS "p4-constants" "Replace expressions by constants of their type"
    OPERANDS "p4-operands" "Replace an expression by a part of the same type"
    INLINE "p4-inline" "Inline constants, variables, actions, functions, tables, states and controls"
    TYPES "p4-types" "Narrow widths, resolve typedefs and generics, and unwrap structs and stacks"
    ANNOTATIONS "p4-annotations" "Delete annotations"
    NAMES "p4-names" "Give short names, and format"
    LAYOUT "p4-layout" "Format"
}
