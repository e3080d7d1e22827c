//! How many bugs there are: two lower bounds and an estimate.

use crate::{Mark, Ribbon};

/// The search for witnesses stops after this many comparisons. Any answer that it has by then is still a bound.
const COMPARISONS: usize = 1_000_000;

/// The number of failing ribbons that no filling of their gaps could make equal.
pub fn distinct_ribbons<'a>(ribbons: impl IntoIterator<Item = &'a Ribbon>) -> usize {
    let mut failing: Vec<_> = ribbons.into_iter().filter(|ribbon| ribbon.0.contains(&Mark::Fail)).collect();
    failing.sort_by_key(|ribbon| std::cmp::Reverse(ribbon.known()));
    largest_clique(failing.len(), |left, right| failing[left].conflicts(failing[right])).len()
}

/// One failure that may stand for a bug.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Witness<'a> {
    /// The cluster, if a specific signature holds it together, with the versions in which that signature is seen.
    pub signature: Option<(usize, &'a Ribbon)>,
    /// The whole case's outcomes.
    pub ribbon: &'a Ribbon,
    pub version: usize,
}

impl Witness<'_> {
    /// If one bug caused both, each case would fail in the other's version. Two signatures that one version prints are
    /// taken as two bugs, and one signature as one.
    fn differs(&self, other: &Self) -> bool {
        match (self.signature, other.signature) {
            (Some((own, _)), Some((theirs, _))) if own == theirs => false,
            (Some((_, own)), Some((_, theirs)))
                if own.versions(Mark::Fail).any(|seen| theirs.0[seen] == Mark::Fail) =>
            {
                true
            }
            _ => self.ribbon.0[other.version] == Mark::Pass || other.ribbon.0[self.version] == Mark::Pass,
        }
    }
}

/// Indices of failures of which no two can share a bug, even if a case may trigger several.
pub fn at_least(candidates: &[Witness]) -> Vec<usize> {
    let mut order: Vec<_> = (0..candidates.len()).collect();
    order.sort_by_key(|index| {
        let Witness { signature, ribbon, .. } = &candidates[*index];
        (signature.is_none(), std::cmp::Reverse(ribbon.versions(Mark::Pass).count()))
    });
    let clique = largest_clique(order.len(), |left, right| candidates[order[left]].differs(&candidates[order[right]]));
    clique.into_iter().map(|index| order[index]).collect()
}

/// Branch and bound. Its first descent is the greedy answer, and always completes.
fn largest_clique(count: usize, adjacent: impl Fn(usize, usize) -> bool) -> Vec<usize> {
    let (mut best, mut chosen, mut spent) = (Vec::new(), Vec::new(), 0);
    let mut stack: Vec<Vec<usize>> = vec![(0..count).rev().collect()];
    while let Some(open) = stack.last_mut() {
        if open.is_empty() && chosen.len() > best.len() {
            best.clone_from(&chosen);
        }
        let worthwhile = chosen.len() + open.len() > best.len() && (spent < COMPARISONS || best.is_empty());
        if let Some(next) = open.pop().filter(|_| worthwhile) {
            spent += open.len();
            let remaining = open.iter().copied().filter(|other| adjacent(next, *other)).collect();
            chosen.push(next);
            stack.push(remaining);
        } else {
            stack.pop();
            chosen.pop();
        }
    }
    best
}

/// An estimate that includes unseen bugs, with a 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Richness {
    pub likely: f64,
    pub low: f64,
    pub high: f64,
}

/// The bias-corrected Chao1 estimator, from the number of programs that hit each bug, with a log-normal interval.
pub fn chao1(sizes: &[usize]) -> Richness {
    let seen = sizes.len() as f64;
    let with = |programs| sizes.iter().filter(|size| **size == programs).count() as f64;
    let (once, twice) = (with(1), with(2));
    let unseen = once * (once - 1.0).max(0.0) / (2.0 * (twice + 1.0));
    if unseen == 0.0 {
        // The usual variance vanishes here, although a bug that was seen only a few times could have been missed.
        let missed = |size: &usize| (-(*size as f64)).exp();
        let chance = sizes.iter().map(missed).sum::<f64>() / seen.max(1.0);
        let deviation = sizes.iter().map(|size| missed(size) * (1.0 - missed(size))).sum::<f64>().sqrt();
        return Richness { likely: seen, low: seen, high: (seen + 1.96 * deviation) / (1.0 - chance) };
    }
    let variance = unseen
        + once * (2.0 * once - 1.0).powi(2) / (4.0 * (twice + 1.0).powi(2))
        + once.powi(2) * twice * (once - 1.0).powi(2) / (4.0 * (twice + 1.0).powi(4));
    let spread = (1.96 * (1.0 + variance / unseen.powi(2)).ln().sqrt()).exp();
    Richness { likely: seen + unseen, low: seen + unseen / spread, high: seen + unseen * spread }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bound(ribbons: &[Ribbon]) -> usize {
        let failures =
            ribbons.iter().flat_map(|ribbon| ribbon.versions(Mark::Fail).map(move |version| (ribbon, version)));
        at_least(&failures.map(|(ribbon, version)| Witness { signature: None, ribbon, version }).collect::<Vec<_>>())
            .len()
    }

    #[test]
    fn six_ribbons_can_come_from_three_bugs() {
        let ribbons = ["FFF", "FFP", "FPF", "FPP", "PFF", "PPF"].map(Ribbon::from);
        assert_eq!((distinct_ribbons(&ribbons), bound(&ribbons)), (6, 3));
    }

    #[test]
    fn a_gap_proves_nothing() {
        let ribbons = ["F?", "FP", "?F", "PP"].map(Ribbon::from);
        assert_eq!(distinct_ribbons(&ribbons), 2);
        assert_eq!(bound(&["F?", "?F"].map(Ribbon::from)), 1);
    }

    #[test]
    fn no_three_bugs_on_four_versions_are_counted_as_more() {
        for bugs in (0..16_u32.pow(3)).map(|all| [all & 15, all >> 4 & 15, all >> 8]) {
            let ribbons: Vec<_> = (1..8)
                .map(|hit| (0..3).filter(|bug| hit >> bug & 1 == 1).fold(0, |failing, bug| failing | bugs[bug]))
                .map(|failing| {
                    Ribbon((0..4).map(|at| if failing >> at & 1 == 1 { Mark::Fail } else { Mark::Pass }).collect())
                })
                .collect();
            assert!(bound(&ribbons) <= 3, "{bugs:?}");
        }
    }

    #[test]
    fn bugs_seen_once_suggest_unseen_ones() {
        let estimate = chao1(&[1, 1, 1, 1, 2, 9]);
        assert_eq!(estimate.likely, 9.0);
        assert!((6.0..9.0).contains(&estimate.low) && estimate.high > 9.0);
        assert_eq!(chao1(&[30, 40]).likely, 2.0);
        assert_eq!(chao1(&[]), Richness { likely: 0.0, low: 0.0, high: 0.0 });
    }
}
