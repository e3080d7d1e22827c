//! How much a piece of work may cost.

use std::str::FromStr;
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Budget {
    /// Runs of the tool, or of the script if there is one.
    Runs(u64),
    /// No test starts after this, except to confirm the result.
    Time(Duration),
}

impl FromStr for Budget {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().to_ascii_lowercase();
        match text.trim_end_matches("runs").trim_end().parse() {
            Ok(0) => Err("a budget needs at least one run".to_owned()),
            Ok(runs) => Ok(Self::Runs(runs)),
            Err(_) => humantime::parse_duration(&text)
                .map(Self::Time)
                .map_err(|_| "expected a number of runs, such as 200, or a time, such as 90s or 2h".to_owned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_number_counts_runs_and_a_unit_makes_it_a_time() {
        assert_eq!("200".parse(), Ok(Budget::Runs(200)));
        assert_eq!("200 runs".parse(), Ok(Budget::Runs(200)));
        assert_eq!("1H 30m".parse(), Ok(Budget::Time(Duration::from_secs(5400))));
        assert!("0".parse::<Budget>().is_err() && "soon".parse::<Budget>().is_err());
    }
}
