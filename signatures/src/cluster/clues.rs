//! Evidence that costs tool runs.

use std::collections::{BTreeMap, BTreeSet};

use crate::Ribbon;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clue {
    Fixed,
    Introduced,
    Trigger,
    Pass,
    Flags,
}

impl Clue {
    pub const ALL: [Self; 5] = [Self::Fixed, Self::Introduced, Self::Trigger, Self::Pass, Self::Flags];

    pub(super) fn describe(self, value: &str) -> String {
        match self {
            Self::Fixed => format!("correcting commit: {value:.12}"),
            Self::Introduced => format!("introducing commit: {value:.12}"),
            Self::Trigger => format!("trigger: the failure goes when nub rewrites {value}"),
            Self::Pass => format!("guilty pass: {value}"),
            Self::Flags => format!("minimal flags: {value}"),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Clues {
    /// An empty value means "looked for and absent", which tells failures apart but joins none.
    pub values: BTreeMap<Clue, String>,
    /// Triggers whose rewrite left the failure in place.
    pub survived: BTreeSet<String>,
    /// Triggers that the reduced case has when a related operation takes the place of its own.
    pub related: BTreeSet<String>,
    /// The features of its language that the case uses, or its reduced case if it has one.
    pub features: Option<BTreeSet<String>>,
    /// A hash of the reduced text.
    pub reduced: Option<String>,
    /// The ribbon of a reduced case that has this bug. It is free of the other bugs that the original may hit.
    pub reduced_ribbon: Option<Ribbon>,
    /// The user has treated this failure as a bug, so it is never unsorted.
    pub named: bool,
}
