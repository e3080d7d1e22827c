//! A closed tool's passes are turned off by its profile's switches, or by leaving out a directive.

use nub_model::OracleError;
use nub_reducers::probes::directives;

use super::{Culprit, Inquiry, Questioning};
use crate::experiment::{Change, Harness, Sighting};

pub(super) const METHOD: &str = "the profile's switches";

pub(super) fn inquire(questioning: &Questioning) -> Result<Inquiry, OracleError> {
    let Harness::Tool(tool, _) = &questioning.experiment.harness else { return Ok(Inquiry::NotThisTool) };
    let mut switches: Vec<_> = tool.profile().switches.iter().collect();
    // A switch such as -O0 cures what many others do, so it is the answer only if none of them is.
    let is_sweeping = |flags: &[String]| flags.iter().any(|flag| flag == "-O0" || flag == "NO_OPT=1");
    switches.sort_by_key(|(name, flags)| (is_sweeping(&flags.0), !questioning.hints.contains(name)));
    for (name, flags) in &switches {
        if questioning.with(&flags.0)? == Sighting::Passes {
            return Ok(Inquiry::Found(Culprit {
                name: (*name).clone(),
                method: METHOD,
                sides: Some([flags.0.clone(), Vec::new()]),
            }));
        }
    }
    Ok(if switches.is_empty() { Inquiry::NotThisTool } else { Inquiry::NoPassMatters })
}

pub(super) fn guilty_directive(questioning: &Questioning) -> Result<Option<Culprit>, OracleError> {
    let Questioning { experiment, pin, .. } = questioning;
    let kinds: std::collections::BTreeSet<_> = experiment.program.files.iter().flat_map(directives::kinds).collect();
    for kind in kinds {
        let cures = || {
            Ok::<_, OracleError>(
                experiment.cured_by(pin, std::slice::from_ref(&kind.name), Change::default())?
                    == Some(Sighting::Passes),
            )
        };
        if cures()? && questioning.with(&[])? == Sighting::Fails && cures()? {
            return Ok(Some(Culprit {
                name: kind.name.replace('`', ""),
                method: "leaving out directives",
                sides: None,
            }));
        }
    }
    Ok(None)
}
