//! Whether more cases would find more bugs.

use nub_signatures::estimate::chao1;
use nub_triage::campaign::overview::Estimate;

use crate::Report;
use crate::text::count;

pub struct Outlook {
    pub cases: usize,
    /// For each bug, how many cases had been run when it was first hit. Ascending.
    pub found_after: Vec<usize>,
    seen_once: f64,
    unseen: f64,
    unsorted: usize,
}

impl Outlook {
    pub fn new(report: &Report, estimate: &Estimate) -> Self {
        let (mut found_after, sizes): (Vec<_>, Vec<_>) =
            report.bugs_of(&estimate.tool).map(|entry| (entry.bug.found_after, entry.bug.cases)).unzip();
        found_after.sort_unstable();
        let seen_once = sizes.iter().filter(|size| **size == 1).count() as f64;
        let unseen = chao1(&sizes).likely - sizes.len() as f64;
        Self { cases: estimate.cases, found_after, seen_once, unseen, unsorted: estimate.unsorted }
    }

    /// The bugs that `more` cases should add. The curve starts at the Good-Turing rate, bugs seen once per case, and
    /// levels off at the Chao1 estimate.
    pub fn gain(&self, more: f64) -> f64 {
        if self.unseen <= 0.0 {
            return 0.0;
        }
        let rate = self.seen_once / (self.cases as f64 * self.unseen + self.seen_once);
        self.unseen * (1.0 - (1.0 - rate).powf(more))
    }

    pub fn advice(&self) -> String {
        let (gain, more) = (self.gain(self.cases as f64), count(self.cases, "more case"));
        match (self.unsorted, self.found_after.len()) {
            (1.., _) => format!("sort {} first, with nub triage", count(self.unsorted, "failing case")),
            (_, 0) => format!("no bug in {}", count(self.cases, "case")),
            _ if gain >= 0.5 => format!("{more} should find about {}", count(gain.round() as usize, "new bug")),
            _ if self.seen_once > 0.0 => format!("{more} may find a new bug"),
            _ => format!("{more} are unlikely to find a new bug"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Thirty bugs, of which the commonest hits one case in 20 and the rarest one in 18,000.
    #[test]
    fn the_forecast_is_near_what_doubling_a_campaign_finds() {
        let mut random = fastrand::Rng::with_seed(1);
        let (cases, mut forecast, mut found) = (1000, 0.0, 0.0);
        for _ in 0..40 {
            let mut hits = |rank: usize| (0..cases).filter(|_| random.usize(..20 * rank * rank) == 0).count();
            let halves: Vec<_> = (1..=30).map(|rank| (hits(rank), hits(rank))).collect();
            let sizes: Vec<_> = halves.iter().map(|half| half.0).filter(|size| *size > 0).collect();
            let seen_once = sizes.iter().filter(|size| **size == 1).count() as f64;
            let unseen = chao1(&sizes).likely - sizes.len() as f64;
            forecast += Outlook { cases, found_after: Vec::new(), seen_once, unseen, unsorted: 0 }.gain(cases as f64);
            found += halves.iter().filter(|(first, second)| *first == 0 && *second > 0).count() as f64;
        }
        assert!((0.6..1.2).contains(&(forecast / found)), "forecast {forecast}, found {found}");
    }
}
