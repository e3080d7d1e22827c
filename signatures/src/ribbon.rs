//! One case's outcomes across the ordered versions of one tool.

use std::fmt;

use nub_model::Outcome;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mark {
    Fail,
    Pass,
    /// Not run, timed out, unsupported, or hidden by another failure.
    Unknown,
}

impl From<Outcome> for Mark {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Pass => Self::Pass,
            _ if outcome.is_failure() => Self::Fail,
            _ => Self::Unknown,
        }
    }
}

/// Written as one letter per version: `F`, `P` or `?`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ribbon(pub Vec<Mark>);

impl Ribbon {
    /// The versions that have `mark`, oldest first.
    pub fn versions(&self, mark: Mark) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.0.len()).filter(move |version| self.0[*version] == mark)
    }

    pub fn known(&self) -> usize {
        self.0.iter().filter(|mark| **mark != Mark::Unknown).count()
    }

    /// Whether some version passes in one and fails in the other.
    pub fn conflicts(&self, other: &Self) -> bool {
        self.fails_where_passes(other) || other.fails_where_passes(self)
    }

    pub fn fails_where_passes(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).any(|marks| marks == (&Mark::Fail, &Mark::Pass))
    }

    /// Whether this says everything that `other` says.
    pub fn completes(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(own, theirs)| own == theirs || *theirs == Mark::Unknown)
    }

    /// Fails where any of them fails, and otherwise passes where any passes.
    pub fn union<'a>(ribbons: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut ribbons = ribbons.into_iter();
        let mut union = ribbons.next().cloned().unwrap_or_default();
        for ribbon in ribbons {
            union.0.iter_mut().zip(&ribbon.0).for_each(|(own, theirs)| *own = (*own).min(*theirs));
        }
        union
    }

    /// The version that first fails, if an earlier one passes.
    pub fn introduced(&self) -> Option<usize> {
        let first = self.versions(Mark::Fail).next()?;
        self.0[..first].contains(&Mark::Pass).then_some(first)
    }

    /// The first version to pass after the last that fails.
    pub fn fixed(&self) -> Option<usize> {
        let last = self.versions(Mark::Fail).next_back()?;
        self.versions(Mark::Pass).find(|version| *version > last)
    }

    /// The last version in which the failure came back after a pass.
    pub fn reintroduced(&self) -> Option<usize> {
        let (first, last) = (self.versions(Mark::Fail).next()?, self.versions(Mark::Fail).next_back()?);
        let passed = self.versions(Mark::Pass).rfind(|version| (first..last).contains(version))?;
        self.versions(Mark::Fail).find(|version| *version > passed)
    }
}

impl fmt::Display for Ribbon {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = |mark: &Mark| match mark {
            Mark::Fail => 'F',
            Mark::Pass => 'P',
            Mark::Unknown => '?',
        };
        formatter.pad(&self.0.iter().map(letter).collect::<String>())
    }
}

impl From<&str> for Ribbon {
    fn from(letters: &str) -> Self {
        let mark = |letter| match letter {
            'F' => Mark::Fail,
            'P' => Mark::Pass,
            _ => Mark::Unknown,
        };
        Self(letters.chars().map(mark).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_version_is_neither_a_regression_nor_a_fix() {
        let story = |letters| {
            let ribbon = Ribbon::from(letters);
            (ribbon.introduced(), ribbon.fixed(), ribbon.reintroduced())
        };
        assert_eq!(story("?F?F?"), (None, None, None));
        assert_eq!(story("P?F?P"), (Some(2), Some(4), None));
        assert_eq!(story("FPF"), (None, None, Some(2)));
    }
}
