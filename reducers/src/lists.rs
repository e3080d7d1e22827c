//! Shrinks a plain list, such as the flags of a command.

use nub_model::OracleError;

/// The indices below `count` that `test` needs. It is given the indices to keep, and all of them are known to pass.
pub fn keep_needed(
    count: usize,
    mut test: impl FnMut(&[usize]) -> Result<bool, OracleError>,
) -> Result<Vec<usize>, OracleError> {
    let mut kept: Vec<usize> = (0..count).collect();
    // Each entry is a range to try without, and whether it is already known to hold something needed.
    let mut pending = vec![(0..count, false)];
    while let Some((range, is_needed)) = pending.pop() {
        if range.is_empty() {
            continue;
        }
        let without: Vec<usize> = kept.iter().copied().filter(|index| !range.contains(index)).collect();
        // In a short list most entries are needed, so asking about groups wastes runs.
        let is_worth_asking = !is_needed && (range.len() == 1 || count > 4);
        if is_worth_asking && test(&without)? {
            kept = without;
            if let Some((sibling, is_needed)) = pending.last_mut() {
                *is_needed |= count > 4
                    && sibling.end == range.start
                    && sibling.len() > 1
                    && range.len().abs_diff(sibling.len()) <= 1;
            }
        } else if range.len() > 1 {
            let middle = range.start + range.len() / 2;
            pending.extend([(range.start..middle, false), (middle..range.end, false)]);
        }
    }
    Ok(kept)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_exactly_the_needed_entries() {
        for count in 0..9 {
            for wanted in 0..1u32 << count {
                let needed: Vec<usize> = (0..count).filter(|index| wanted >> index & 1 == 1).collect();
                let kept = keep_needed(count, |kept| Ok(needed.iter().all(|index| kept.contains(index))));
                assert_eq!(kept.unwrap(), needed);
            }
        }
    }

    #[test]
    fn one_entry_in_many_takes_few_tests() {
        let mut tests = 0;
        let kept = keep_needed(64, |kept| {
            tests += 1;
            Ok(kept.contains(&37))
        });
        assert_eq!(kept.unwrap(), [37]);
        assert!(tests <= 13, "{tests}");
    }
}
