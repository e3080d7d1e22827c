//! The names of p4c's dumps: `STEM-[COUNTER-]MANAGER_NUMBER_PASS.p4`.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

static NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:-(?<counter>\d{4,}))?-(?<manager>[A-Za-z][\w:]*?)_(?<number>\d+)_(?<pass>[^-/]+)\.p4i?$")
        .expect("valid pattern")
});

pub fn pass(path: &Path) -> Option<String> {
    let name = path.to_string_lossy();
    Some(NAME.captures(&name)?["pass"].rsplit("::").next()?.to_owned())
}

/// Sorts in the order in which the passes ran. Before 2024 there was no counter, and only the two pipelines can be
/// put in order. `None` for any other file.
pub fn order(path: &Path) -> Option<(u32, u32)> {
    let name = path.to_string_lossy();
    let found = NAME.captures(&name)?;
    let pipeline = || ["FrontEnd", "MidEnd"].iter().position(|name| found["manager"].ends_with(name));
    match found.name("counter") {
        Some(counter) => Some((0, counter.as_str().parse().ok()?)),
        None => Some((pipeline()? as u32, found["number"].parse().ok()?)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_and_new_names_give_the_pass_and_the_order() {
        let read = |name: &str| (pass(Path::new(name)), order(Path::new(name)));
        let known = |name: &str, order| (Some(name.to_owned()), Some(order));
        assert_eq!(read("d/a-b_1_c-FrontEnd_10_Inline.p4"), known("Inline", (0, 10)));
        assert_eq!(read("a-BMV2::SimpleSwitchMidEnd_2_BMV2::LowerExpressions.p4"), known("LowerExpressions", (1, 2)));
        assert_eq!(read("a-0107-MidEnd_3_RemoveExits.p4"), known("RemoveExits", (0, 107)));
        assert_eq!(read("a-PassRepeated_0_FrontEndLast.p4").1, None);
        assert_eq!(read("issue-2_fix.p4"), (None, None));
    }
}
