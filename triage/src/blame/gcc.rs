//! GCC lists its passes, and turns each off by name.

use std::sync::LazyLock;

use nub_model::OracleError;
use nub_reducers::keep_needed;
use regex::Regex;

use super::{Inquiry, Questioning, is_same_pass, ladder};
use crate::experiment::Sighting;

pub(super) const METHOD: &str = "-fdisable";

static ENABLED_PASS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^\s*((?:tree|ipa|rtl)-[\w-]+)\s*:\s+ON").expect("valid pattern"));
static ENABLED_FLAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^\s*-f([\w-]+)\s+\[enabled\]").expect("valid pattern"));

/// Passes that lower, keep books or hold other passes. Without one, GCC fails in some new way.
static REQUIRED: LazyLock<Regex> = LazyLock::new(|| {
    let tree = r"omp\w+|\w*lower\w*|eh|ehdisp|resx|cfg|ssa|fixup_cfg|release_ssa|local-fnsummary|early_optimizations|\w*objsz|w(alloca|access|restrict)|fix_loops|loop|loopinit|loopdone|fab|crited|tm\w+|isel|optimized|asan\w*|tsan\w*|ubsan|sanopt|profile_estimate";
    let ipa = r"visibility|build_ssa_passes|opt_local_passes|remove_symbols|\w*oacc\w*|targetclone|(free-)?fnsummary|whole-program|comdats|simdclone|profile_estimate";
    let rtl = r"expand|vregs|(into|outof)_cfglayout|jump|df(init|finish)|no-opt|reginfo|loop2(_init|_done)?|split|mode_sw|asmcons|ira|reload|pro_and_epilogue|stack|zero_call_used_regs|alignments|mach|barriers|shorten|nothrow|dwarf|final|eh_ranges|vartrack|endbr\w*";
    Regex::new(&format!(r"^(tree-({tree})|ipa-({ipa})|rtl-({rtl}))\d*$")).expect("valid pattern")
});

fn disabling(passes: &[String]) -> Vec<String> {
    passes.iter().map(|pass| format!("{METHOD}-{pass}")).collect()
}

/// The pass that crashes stays on, so that an earlier one which sets the crash up can be found.
pub(super) fn inquire(questioning: &Questioning, crashing: Option<&str>) -> Result<Inquiry, OracleError> {
    let listing = questioning.listing("-fdump-passes")?;
    let mut passes: Vec<String> = Vec::new();
    for found in ENABLED_PASS.captures_iter(&listing) {
        if !passes.iter().any(|known| *known == found[1]) {
            passes.push(found[1].to_owned());
        }
    }
    if passes.is_empty() {
        return Ok(Inquiry::NotThisTool);
    }
    passes.retain(|pass| !REQUIRED.is_match(pass) && !crashing.is_some_and(|crashing| is_same_pass(crashing, pass)));
    let mut optional = Vec::new();
    keep_optional(questioning, &passes, &mut optional)?;
    let name = |number: usize| optional[number - 1].clone();
    let mut inquiry =
        ladder::climb(questioning, optional.len(), METHOD, name, |allowed| disabling(&optional[allowed..]))?;
    // One flag is a better answer than a hundred, if no later pass makes the same mistake.
    if let Inquiry::Found(culprit) = &mut inquiry {
        let alone = disabling(std::slice::from_ref(&culprit.name));
        if questioning.with(&alone)? == Sighting::Passes {
            culprit.sides = Some([alone, Vec::new()]);
        }
    }
    Ok(inquiry)
}

/// Other versions and targets require other passes, and show it by failing differently without them.
fn keep_optional(questioning: &Questioning, passes: &[String], optional: &mut Vec<String>) -> Result<(), OracleError> {
    if questioning.with(&disabling(&[optional, passes].concat()))? != Sighting::Other {
        optional.extend_from_slice(passes);
    } else if passes.len() > 1 {
        let (early, late) = passes.split_at(passes.len() / 2);
        keep_optional(questioning, early, optional)?;
        keep_optional(questioning, late, optional)?;
    }
    Ok(())
}

pub(super) fn minimal_optimisations(questioning: &Questioning) -> Result<Option<Vec<String>>, OracleError> {
    let listing = questioning.listing("-Q --help=optimizers")?;
    let enabled = ENABLED_FLAG.captures_iter(&listing).map(|found| found[1].to_owned());
    // These are on at every level, and promise something about the program's meaning.
    let is_promise = |name: &String| {
        ["math", "signed-zeros", "fp-int", "exceptions", "unwind", "bit-tests", "plt"]
            .iter()
            .any(|word| name.contains(word))
    };
    let enabled: Vec<_> = enabled.filter(|name| !is_promise(name)).collect();
    let fails_with_only = |kept: &[usize]| {
        let off: Vec<_> = (0..enabled.len())
            .filter(|flag| !kept.contains(flag))
            .map(|flag| format!("-fno-{}", enabled[flag]))
            .collect();
        Ok(questioning.with(&off)? == Sighting::Fails)
    };
    let kept = keep_needed(enabled.len(), fails_with_only)?;
    Ok((!enabled.is_empty()).then(|| kept.into_iter().map(|flag| format!("-f{}", enabled[flag])).collect()))
}
