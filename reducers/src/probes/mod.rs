//! Rewrites that keep a program's meaning: to find what triggers a failure, and to watch its values.

mod arithmetic;
mod constructs;
pub mod directives;
mod features;
pub mod invariants;
mod relatives;
mod render;
#[cfg(test)]
mod tests;
pub mod trace;

use std::collections::BTreeSet;
use std::rc::Rc;

use nub_languages::c::{Parser, STACK_BYTES, Unit};
use nub_languages::lexer::{Lexing, Source};
use nub_model::{Program, SourceFile};

pub use self::features::features;

/// How much of a program a rewrite touches. The narrower it is, the more it says when it ends a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// One kind of directive or statement, or one operator on one type.
    Narrow,
    /// An operator and its relatives, on any type.
    Family,
    /// Something that nearly every program has.
    Broad,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rewrite {
    pub reach: Reach,
    /// What it removes, such as "`>>` on int". Stores keep this name.
    pub name: String,
    /// The wider rewrite that includes it.
    pub family: Option<String>,
}

impl Rewrite {
    fn new(reach: Reach, name: impl Into<String>) -> Self {
        Self { reach, name: name.into(), family: None }
    }

    fn with_family(narrow: String, family: String) -> Vec<Self> {
        vec![
            Self { reach: Reach::Narrow, name: narrow, family: Some(family.clone()) },
            Self::new(Reach::Family, family),
        ]
    }
}

/// The rewrites that would change a program, narrowest first.
pub fn rewrites(program: &Program) -> Vec<Rewrite> {
    let mut found = BTreeSet::new();
    for file in &program.files {
        found.extend(directives::kinds(file));
        if is_c(file) {
            found.extend(with_unit(file, |unit| {
                let offers = unit.nodes().flat_map(constructs::offers);
                offers.flat_map(|offer| offer.names).chain(constructs::keywords(unit)).collect::<BTreeSet<_>>()
            }));
        }
    }
    found.into_iter().collect()
}

/// Applies rewrites everywhere. `None` if the program has nothing of those kinds.
pub fn apply(names: &[String], program: &Program) -> Option<Program> {
    let rewrite = |file: &SourceFile| {
        let mut file = directives::without(names, file);
        if is_c(&file) {
            for step in [constructs::without_keywords, constructs::apply] {
                file.bytes = with_unit(&file, |unit| step(names, unit)).into();
            }
        }
        file
    };
    Some(Program { files: program.files.iter().map(rewrite).collect() }).filter(|rewritten| rewritten != program)
}

const SECOND_SPELLING: &str = " (second spelling)";

/// Names a rewrite's second spelling, which puts other constructs in. It changes nothing if the rewrite has only one.
pub fn respelled(name: &str) -> String {
    format!("{name}{SECOND_SPELLING}")
}

/// What a rewrite removes, in whichever spelling.
pub fn construct(name: &str) -> &str {
    name.strip_suffix(SECOND_SPELLING).unwrap_or(name)
}

/// Programs of the same meaning that have a related operation in place of the one that `rewrite` removes, each with the
/// rewrite that removes that.
pub fn relatives(rewrite: &str, program: &Program) -> Vec<(String, Program)> {
    let transposed = |relation| {
        let (mut program, mut name) = (program.clone(), None);
        for file in program.files.iter_mut().filter(|file| is_c(file)) {
            let (text, relative) = with_unit(file, |unit| relatives::transpose(unit, construct(rewrite), relation));
            file.bytes = text.into();
            name = name.or(relative);
        }
        Some((name?, program))
    };
    relatives::Relation::ALL.into_iter().filter_map(transposed).collect()
}

fn is_c(file: &SourceFile) -> bool {
    file.path.extension().is_some_and(|extension| ["c", "i", "cc", "cpp"].iter().any(|known| extension == *known))
}

/// The names that nearly every test program takes from a header.
const STANDARD_TYPES: &str = "typedef signed char int8_t; typedef unsigned char uint8_t; typedef short int16_t;
    typedef unsigned short uint16_t; typedef int int32_t; typedef unsigned uint32_t; typedef long long int64_t;
    typedef unsigned long long uint64_t;";

/// Trees are walked by recursion, which needs a large stack.
fn with_unit<T: Send>(file: &SourceFile, work: impl FnOnce(&Unit) -> T + Send) -> T {
    let parse = || {
        let mut parser = Parser::default();
        parser.read_headers(STANDARD_TYPES.into());
        work(&parser.parse(Rc::new(Source::new(&*file.bytes, Lexing::Code))))
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, parse);
        thread.expect("a thread for parsing").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
