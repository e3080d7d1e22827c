//! Where to look next between two positions that differ, when some positions cannot tell.

/// After this many positions that could not tell, the stretches between them are no longer explored.
const PATIENCE: usize = 8;

/// A position strictly between `low` and `high`. `skipped` lists, in order, those between that could not tell.
///
/// What cannot tell comes in stretches, so the edges of the skipped stretch are found by bisection too.
pub(crate) fn next_probe(low: usize, high: usize, skipped: &[usize]) -> Option<usize> {
    let posts: Vec<_> = [low].into_iter().chain(skipped.iter().copied()).chain([high]).collect();
    let gaps = posts.windows(2).filter(|gap| gap[1] - gap[0] > 1);
    let is_at_an_edge = |gap: &[usize]| gap[0] == low || gap[1] == high;
    let worthwhile = gaps.filter(|gap| is_at_an_edge(gap) || skipped.len() < PATIENCE);
    worthwhile.max_by_key(|gap| (is_at_an_edge(gap), gap[1] - gap[0])).map(|gap| gap[0].midpoint(gap[1]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_broken_stretch_costs_few_probes_and_gives_the_tightest_range() {
        let (mut low, mut high, mut skipped, mut probes) = (0, 1000, Vec::new(), 0);
        while let Some(probe) = next_probe(low, high, &skipped) {
            probes += 1;
            match probe {
                ..400 => low = probe,
                400..600 => skipped.push(probe),
                _ => high = probe,
            }
            skipped.sort_unstable();
        }
        assert_eq!((low, high), (399, 600));
        assert!(probes < 25, "{probes}");
    }
}
