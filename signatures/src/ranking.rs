//! Orders things so that each is as unlike those before it as can be. Similarity only ranks; it never merges.

use std::collections::BTreeSet;

/// Beyond this many entries nobody reads in order, and the rest keep the order they came in.
const RANKED: usize = 1000;

/// Furthest point first. `doubt` is how likely an item is to repeat others whatever comes before it, and `similarity`
/// how likely it is to repeat a given one; both lie between 0 and 1. Ties keep their order.
pub fn diverse_order(
    count: usize,
    doubt: impl Fn(usize) -> f64,
    similarity: impl Fn(usize, usize) -> f64,
) -> Vec<usize> {
    let mut waiting: Vec<_> = (0..count.min(RANKED)).map(|item| (item, doubt(item))).collect();
    let mut order = Vec::with_capacity(count);
    while let Some(best) = (0..waiting.len()).min_by(|left, right| waiting[*left].1.total_cmp(&waiting[*right].1)) {
        let (chosen, _) = waiting.remove(best);
        waiting.iter_mut().for_each(|(item, repeats)| *repeats = repeats.max(similarity(chosen, *item)));
        order.push(chosen);
    }
    order.extend(order.len()..count);
    order
}

pub fn words(text: &str) -> BTreeSet<&str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty()).collect()
}

/// The Jaccard index.
pub fn overlap<T: Ord>(left: &BTreeSet<T>, right: &BTreeSet<T>) -> f64 {
    let shared = left.intersection(right).count();
    shared as f64 / (left.len() + right.len() - shared).max(1) as f64
}

pub(crate) fn word_overlap(left: &str, right: &str) -> f64 {
    overlap(&words(&left.to_lowercase()), &words(&right.to_lowercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_near_repeat_and_a_doubtful_item_go_last() {
        let titles = ["cannot fold add", "cannot fold wide add", "mixed", "bad stack"];
        let doubt = |item| if item == 2 { 0.9 } else { 0.0 };
        assert_eq!(diverse_order(4, doubt, |left, right| word_overlap(titles[left], titles[right])), [0, 3, 1, 2]);
    }
}
