//! Command-line flags as compilers spell them.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// An option with its value, such as `-O2` or `-mllvm -global-isel`.
pub type Flag = Vec<OsString>;

/// Options whose value is the next word, even if that starts with a dash.
const WITH_VALUE: &[&str] = &[
    "-o",
    "-I",
    "-D",
    "-U",
    "-L",
    "-B",
    "-x",
    "-MF",
    "-MT",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-include",
    "-imacros",
    "-isysroot",
    "-mllvm",
    "-Xclang",
    "-Xlinker",
    "-Xassembler",
    "-Xpreprocessor",
    "--param",
    "-target",
    "-arch",
];

/// Options that name a file or folder for the preprocessor or linker.
pub(crate) const WITH_PATH: &[&str] = &["-isystem", "-iquote", "-idirafter", "-include", "-imacros", "-I", "-L"];

/// Options that change what a program means, apart from those in [`WITH_PATH`].
const SEMANTIC: &[&str] = &[
    "-D",
    "-U",
    "-std=",
    "-ansi",
    "-x",
    "-m32",
    "-m64",
    "-fsigned-char",
    "-funsigned-char",
    "-fwrapv",
    "-fshort-enums",
    "-fno-strict-aliasing",
    "-fno-strict-overflow",
    "-fcommon",
    "-fpack-struct",
    "-fgnu89-inline",
    "-fms-extensions",
    "-fopenmp",
    "-pthread",
];

/// Options that set the sizes and signs of types.
const DATA_MODEL: &[&str] =
    &["-m32", "-m64", "-mx32", "-mabi", "--target", "-target", "-fsigned-char", "-funsigned-char"];

pub fn is_option(word: &OsStr) -> bool {
    word.len() > 1 && word.as_bytes()[0] == b'-'
}

fn starts_with_any(word: &OsStr, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| word.as_bytes().starts_with(prefix.as_bytes()))
}

/// Joins each option with its value. After an unknown option, a plain word is its value unless `is_operand` says not.
pub fn group(words: &[OsString], is_operand: impl Fn(&OsStr) -> bool) -> Vec<Flag> {
    let mut words = words.iter().peekable();
    let mut flags = Vec::new();
    while let Some(word) = words.next() {
        let known = WITH_VALUE.iter().any(|option| word == option);
        let open = is_option(word) && !word.as_bytes().contains(&b'=');
        let value = words.next_if(|next| known || open && !is_option(next) && !is_operand(next));
        flags.push([word].into_iter().chain(value).cloned().collect());
    }
    flags
}

pub(crate) fn names_a_path(flag: &Flag) -> bool {
    starts_with_any(&flag[0], WITH_PATH)
}

pub fn sets_data_model(flag: &Flag) -> bool {
    starts_with_any(&flag[0], DATA_MODEL)
}

/// The flags that another compiler needs to read the program alike, with paths made absolute from `folder`.
pub fn semantic(flags: &[Flag], folder: &Path) -> Vec<OsString> {
    let mut words = Vec::new();
    for flag in flags {
        let name = flag[0].as_bytes();
        if let Some(option) = WITH_PATH.iter().find(|option| name.starts_with(option.as_bytes())) {
            let attached = Some(OsStr::from_bytes(&name[option.len()..])).filter(|path| !path.is_empty());
            let Some(path) = attached.or(flag.get(1).map(OsString::as_os_str)) else { continue };
            let absolute = folder.join(path);
            // A forced include that is not here is found along the include path.
            let path = if absolute.exists() { absolute.into_os_string() } else { path.to_owned() };
            match option.len() {
                2 => words.push([OsStr::new(option), &path].into_iter().collect()),
                _ => words.extend([option.into(), path]),
            }
        } else if starts_with_any(&flag[0], SEMANTIC) {
            let length = if WITH_VALUE.iter().any(|option| flag[0] == *option) { 2 } else { 1 };
            words.extend(flag.iter().take(length).cloned());
        }
    }
    words
}

/// Words as a shell would need them typed.
pub fn quote(words: &[OsString]) -> String {
    let plain = |word: &[u8]| word.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_=+,./:@%".contains(byte));
    let quoter = shlex::bytes::Quoter::new().allow_nul(true);
    let quoted = words.iter().map(|word| match word.as_bytes() {
        word if !word.is_empty() && plain(word) => String::from_utf8_lossy(word).into_owned(),
        word => String::from_utf8_lossy(&quoter.quote(word).unwrap_or(word.into())).into_owned(),
    });
    quoted.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grouped(line: &str) -> Vec<Flag> {
        group(&line.split(' ').map(OsString::from).collect::<Vec<_>>(), |word| word == "a.c")
    }

    #[test]
    fn options_keep_their_values() {
        let flags: Vec<String> = grouped("-mllvm -isel -c a.c --top f -x=1 b").iter().map(|flag| quote(flag)).collect();
        assert_eq!(flags, ["-mllvm -isel", "-c", "a.c", "--top f", "-x=1", "b"]);
    }

    #[test]
    fn only_flags_with_a_meaning_reach_other_compilers() {
        let words = semantic(&grouped("-O2 -Iinclude -D N=1 -w -isystem lib -m32 a.c"), Path::new("/usr"));
        assert_eq!(quote(&words), "-I/usr/include -D N=1 -isystem /usr/lib -m32");
    }

    #[test]
    fn quoting_keeps_shell_syntax_as_text() {
        assert_eq!(quote(&["a b".into(), "$(x)".into(), "".into(), "-O2".into()]), "'a b' '$(x)' '' -O2");
    }
}
