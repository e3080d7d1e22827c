//! Placeholders such as `{source}` in a profile's commands and files.

use std::sync::LazyLock;

use regex::Regex;

const BUILT_IN: &[&str] =
    &["source", "sources", "flags", "exe", "socket", "top", "renamed_top", "value_type", "version", "here"];

/// `${name}` belongs to a shell, Tcl or make.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$?\{([A-Za-z_]\w*(?::\w+)?)\}").expect("valid pattern"));

pub(super) fn is_built_in(name: &str) -> bool {
    BUILT_IN.contains(&name) || name.starts_with("env:") || name.starts_with("directives:")
}

pub(super) fn names(text: &str) -> impl Iterator<Item = &str> {
    PLACEHOLDER.captures_iter(text).filter(|found| !found[0].starts_with('$')).map(|found| found.extract::<1>().1[0])
}

/// Braces around anything that `value` does not know stay as they are, since Tcl and Verilog are full of them.
pub(super) fn fill(text: &str, value: impl Fn(&str) -> Option<Vec<u8>>) -> Vec<u8> {
    let (mut result, mut copied) = (Vec::new(), 0);
    for found in PLACEHOLDER.captures_iter(text).filter(|found| !found[0].starts_with('$')) {
        if let Some(replacement) = value(&found[1]) {
            result.extend(text[copied..found.get_match().start()].bytes().chain(replacement));
            copied = found.get_match().end();
        }
    }
    result.extend(text[copied..].bytes());
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_known_names_are_replaced_and_only_once() {
        let filled = fill("{top} ${top} {xc7z020} {{top}}", |name| (name == "top").then(|| b"{top}!".to_vec()));
        assert_eq!(String::from_utf8(filled).unwrap(), "{top}! ${top} {xc7z020} {{top}!}");
    }
}
