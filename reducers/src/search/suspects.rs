//! Samples which causes are real, given that every failed test held at least one.
//!
//! Weighing failures one by one would miss the cause that they share. It would keep spoiling batches, while the
//! harmless moves tested beside it stayed under suspicion.

const MOST_SAMPLES: usize = 512;
const FEWEST_SAMPLES: usize = 64;
/// Visits of a suspect's failure allowed for all samples together.
const EFFORT: usize = 600_000;
const SWEEPS_PER_SAMPLE: usize = 2;
const WARM_UP_SWEEPS: usize = 24;
/// So few samples may be chance, and the planner would seek out the batches that chance favours.
const FLUKES: f64 = 2.0;

/// All the causes that took part in exactly the same failures. No test so far can tell them apart.
pub struct Suspect {
    pub mass: f64,
    pub failures: Vec<usize>,
}

#[derive(Default)]
pub struct Verdicts {
    samples: usize,
    /// For each suspect, its mass and the samples in which it holds a real cause.
    guilty_in: Vec<(f64, Vec<u16>)>,
}

impl Verdicts {
    /// `doubts` has, for each failure, the chance that it no longer holds.
    pub fn sample(suspects: &[Suspect], doubts: &[f64]) -> Self {
        let size: usize = suspects.iter().map(|suspect| suspect.failures.len()).sum();
        let samples = (EFFORT / SWEEPS_PER_SAMPLE / size.max(1)).clamp(FEWEST_SAMPLES, MOST_SAMPLES);
        let mut guilty_in: Vec<_> = suspects.iter().map(|suspect| (suspect.mass, Vec::new())).collect();
        let mut chain = Chain::new(suspects, doubts);
        (0..WARM_UP_SWEEPS).for_each(|_| chain.sweep());
        for sample in 0..samples as u16 {
            (0..SWEEPS_PER_SAMPLE).for_each(|_| chain.sweep());
            for ((_, list), _) in guilty_in.iter_mut().zip(&chain.is_guilty).filter(|(_, is_guilty)| **is_guilty) {
                list.push(sample);
            }
        }
        Self { samples, guilty_in }
    }

    /// The chance that no real cause lies in the given mass of each of these suspects.
    pub fn innocence(&self, parts: &[(usize, f64)]) -> f64 {
        if parts.is_empty() {
            return 1.0;
        }
        let mut spared = [1.0f32; MOST_SAMPLES];
        for &(suspect, part) in parts {
            let (mass, samples) = &self.guilty_in[suspect];
            let elsewhere = ((-part).exp() * still_explained(*mass, part)) as f32;
            samples.iter().for_each(|&sample| spared[usize::from(sample)] *= elsewhere);
        }
        let count = f64::from(spared[..self.samples].iter().sum::<f32>());
        (count - FLUKES).max(0.0) / (self.samples as f64 - FLUKES)
    }
}

/// How likely a real cause is among `mass` once `covered` is ruled out, relative to before.
pub fn still_explained(mass: f64, covered: f64) -> f64 {
    if mass <= 0.0 { 1.0 } else { (covered.min(mass) - mass).exp_m1() / (-mass).exp_m1() }
}

/// A Markov chain over which suspects are guilty. Its seed is fixed, so that a reduction can be repeated.
struct Chain<'a> {
    suspects: &'a [Suspect],
    odds: Vec<f64>,
    /// For each failure: its suspects, each with the odds up to and including its own.
    members: Vec<Vec<(usize, f64)>>,
    /// For each failure: how plausible it is with no guilty suspect, relative to with one.
    leaks: Vec<f64>,
    guilty_counts: Vec<u32>,
    /// For each failure: its leak while no suspect is guilty, and otherwise 1.
    plausibilities: Vec<f64>,
    is_guilty: Vec<bool>,
    random: fastrand::Rng,
}

impl<'a> Chain<'a> {
    fn new(suspects: &'a [Suspect], doubts: &[f64]) -> Self {
        let odds: Vec<f64> = suspects.iter().map(|suspect| suspect.mass.min(30.0).exp_m1()).collect();
        let (mut members, mut masses) = (vec![Vec::<(usize, f64)>::new(); doubts.len()], vec![0.0f64; doubts.len()]);
        for (index, suspect) in suspects.iter().enumerate() {
            for &failure in &suspect.failures {
                let before = members[failure].last().map_or(0.0, |&(_, total)| total);
                members[failure].push((index, before + odds[index]));
                masses[failure] += suspect.mass;
            }
        }
        let leak = |(mass, doubt): (&f64, &f64)| (-doubt * (-mass).exp_m1() / (1.0 - doubt * (-mass).exp())).max(1e-12);
        let leaks: Vec<f64> = masses.iter().zip(doubts).map(leak).collect();
        Self {
            suspects,
            odds,
            members,
            plausibilities: leaks.clone(),
            leaks,
            guilty_counts: vec![0; doubts.len()],
            is_guilty: vec![false; suspects.len()],
            random: fastrand::Rng::with_seed(0),
        }
    }

    fn set(&mut self, suspect: usize, is_guilty: bool) {
        if std::mem::replace(&mut self.is_guilty[suspect], is_guilty) != is_guilty {
            for &failure in &self.suspects[suspect].failures {
                let count = &mut self.guilty_counts[failure];
                *count = if is_guilty { *count + 1 } else { *count - 1 };
                self.plausibilities[failure] = if *count == 0 { self.leaks[failure] } else { 1.0 };
            }
        }
    }

    /// How plausible the failures of an innocent suspect are as things stand.
    fn plausibility(&self, suspect: usize) -> f64 {
        self.suspects[suspect].failures.iter().map(|&failure| self.plausibilities[failure]).product()
    }

    fn sweep(&mut self) {
        for suspect in 0..self.suspects.len() {
            self.set(suspect, false);
            let odds = self.odds[suspect];
            let is_guilty = self.random.f64() * (odds + self.plausibility(suspect)) < odds;
            self.set(suspect, is_guilty);
        }
        for failure in 0..self.members.len() {
            self.shift_blame(failure);
        }
    }

    /// Offers the blame for a failure to another of its suspects, which single flips would take too long to do.
    fn shift_blame(&mut self, failure: usize) -> Option<()> {
        let members = (self.guilty_counts[failure] == 1).then_some(&self.members[failure])?;
        let &(blamed, _) = members.iter().find(|&&(suspect, _)| self.is_guilty[suspect])?;
        let draw = self.random.f64() * members.last()?.1;
        let &(other, _) = members.get(members.partition_point(|&(_, total)| total < draw))?;
        self.set(blamed, false);
        let accepts = self.random.f64() * self.plausibility(other) < self.plausibility(blamed);
        self.set(if accepts { other } else { blamed }, true);
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cause_in_every_failure_is_blamed_and_clears_the_others() {
        let mut suspects: Vec<_> = (0..5).map(|failure| Suspect { mass: 0.4, failures: vec![failure] }).collect();
        suspects.push(Suspect { mass: 0.1, failures: (0..5).collect() });
        let verdicts = Verdicts::sample(&suspects, &[0.0; 5]);
        // Exactly 0.036 and 0.646.
        assert!(verdicts.innocence(&[(5, 0.1)]) < 0.12);
        assert!((verdicts.innocence(&[(0, 0.4)]) - 0.646).abs() < 0.08);
    }

    #[test]
    fn a_doubted_failure_may_be_tried_again() {
        let verdicts = Verdicts::sample(&[Suspect { mass: 0.1, failures: vec![0] }], &[0.5]);
        assert!((verdicts.innocence(&[(0, 0.1)]) - 0.45).abs() < 0.07);
    }
}
