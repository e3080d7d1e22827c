//! The reserved words of C and GNU C, by the part that they play.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    /// Part of a built-in type, such as `unsigned`.
    Type,
    Qualifier,
    /// A storage class or function specifier, `typedef` included.
    Storage,
    /// `struct`, `union` or `enum`.
    Tag,
    /// Takes a parenthesised list and does not change the parse, as `__attribute__` does.
    Annotation,
    Typeof,
    Asm,
    /// Looks like a call but may take a type as an argument.
    SpecialForm,
    /// Statement keywords and `sizeof`.
    Grammar,
}

pub fn keyword(word: &[u8]) -> Option<Keyword> {
    Some(match word {
        b"void" | b"char" | b"short" | b"int" | b"long" | b"float" | b"double" | b"signed" | b"unsigned" | b"_Bool"
        | b"_Complex" | b"__complex__" | b"__signed__" | b"__signed" | b"__int128" | b"__int128_t" | b"__uint128_t"
        | b"__float128" | b"_Float16" | b"__builtin_va_list" | b"__auto_type" => Keyword::Type,
        b"const" | b"volatile" | b"restrict" | b"_Atomic" | b"__const" | b"__volatile__" | b"__volatile"
        | b"__restrict" | b"__restrict__" => Keyword::Qualifier,
        b"static" | b"extern" | b"auto" | b"register" | b"typedef" | b"inline" | b"__inline" | b"__inline__"
        | b"_Noreturn" | b"_Thread_local" | b"__thread" | b"__extension__" => Keyword::Storage,
        b"struct" | b"union" | b"enum" => Keyword::Tag,
        b"__attribute__" | b"__attribute" | b"__declspec" | b"_Alignas" | b"_Pragma" => Keyword::Annotation,
        b"typeof" | b"__typeof__" | b"__typeof" | b"_BitInt" | b"_ExtInt" => Keyword::Typeof,
        b"asm" | b"__asm__" | b"__asm" => Keyword::Asm,
        b"_Generic"
        | b"_Static_assert"
        | b"_Alignof"
        | b"__alignof__"
        | b"__alignof"
        | b"offsetof"
        | b"va_arg"
        | b"__builtin_offsetof"
        | b"__builtin_va_arg"
        | b"__builtin_types_compatible_p"
        | b"__builtin_convertvector" => Keyword::SpecialForm,
        b"if" | b"else" | b"for" | b"while" | b"do" | b"switch" | b"case" | b"default" | b"break" | b"continue"
        | b"return" | b"goto" | b"sizeof" => Keyword::Grammar,
        _ => return None,
    })
}
