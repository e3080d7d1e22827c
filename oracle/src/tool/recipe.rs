//! A profile filled in for one case, to be run elsewhere and without nub.

use std::ffi::OsString;
use std::rc::Rc;
use std::time::Duration;

use nub_languages::c::{Form, Parser, Rank, STACK_BYTES, Sign, SymbolKind};
use nub_languages::lexer::{Lexing, Source};
use nub_model::{Program, SourceFile};

use super::Tool;
use super::profile::{Comparison, Pattern, Step};
use super::staging::Stage;
use crate::dialect::{self, DataModel};
use crate::guards::ReturnValue;
use crate::{flags, limits};

/// Its texts hold shell variables, each a name between two [`Recipe::VARIABLE`], which no real argument can hold.
#[derive(Clone, Debug, Default)]
pub struct Recipe {
    /// What the variable [`Recipe::TOOL`] should be.
    pub program: Option<String>,
    /// The case's files and the profile's. Variables in them are written `${NAME}`.
    pub files: Vec<SourceFile>,
    pub environment: Vec<(String, String)>,
    pub steps: Vec<RecipeStep>,
    /// The sources, and the flags with which another compiler reads them alike.
    pub reference_arguments: Vec<String>,
    /// The width of the top function's result.
    pub value_bytes: u32,
}

/// See the profile's `steps`.
#[derive(Clone, Debug, Default)]
pub struct RecipeStep {
    pub name: String,
    pub words: Vec<String>,
    pub timeout: Duration,
    pub logs: Vec<String>,
    pub require: Option<String>,
    pub compare: Option<Comparison>,
    pub value: Option<String>,
    /// It runs on a board or simulator, which only nub can drive.
    pub is_remote: bool,
}

impl Recipe {
    pub const VARIABLE: char = '\0';
    pub const TOOL: &str = "TOOL";

    pub fn variable(name: &str) -> String {
        format!("{0}{name}{0}", Self::VARIABLE)
    }
}

impl Tool {
    pub fn recipe(&self, program: &Program, flags: &[String], top: Option<&str>) -> Recipe {
        let flags = flags::group(&Vec::from_iter(flags.iter().map(OsString::from)), |_| false);
        let top = top.or(self.profile().top.as_ref().map(|top| top.0.as_str())).unwrap_or("main");
        let compares_values = self.profile().steps.iter().any(|step| step.compare == Some(Comparison::Value));
        let mut stage = Stage::new(self, program, &flags, &[], top);
        stage.is_portable = true;
        stage.value = compares_values.then(|| result_type(program, top, self.profile().data_model)).flatten();
        let text = |word: OsString| word.to_string_lossy().into_owned();
        let pattern = |pattern: &Option<Pattern>| pattern.as_ref().map(|pattern| pattern.0.as_str().to_owned());
        let step = |step: &Step| RecipeStep {
            name: step.name.clone(),
            words: stage.words(step).into_iter().map(text).collect(),
            timeout: step.timeout.map_or(limits::FIRST_TIMEOUT, |time| time.0),
            logs: step.logs.clone(),
            require: pattern(&step.require),
            compare: step.compare,
            value: pattern(&step.value),
            is_remote: step.target.is_some(),
        };
        let for_reference =
            dialect::Dialect::new(&flags, &[], self.profile().data_model).with_char(self.profile().plain_char).flags;
        Recipe {
            program: stage.program(true).map(text),
            files: stage.files(),
            environment: stage.environment().into_iter().map(|(name, value)| (text(name), text(value))).collect(),
            steps: self.profile().steps.iter().map(step).collect(),
            reference_arguments: for_reference.into_iter().chain(stage.sources()).map(text).collect(),
            value_bytes: stage.value.map_or(4, |value| value.bytes),
        }
    }
}

/// A run learns this from a compiler, but a recipe is made without starting one.
fn result_type(program: &Program, top: &str, model: Option<DataModel>) -> Option<ReturnValue> {
    let in_file = |file: &SourceFile| {
        let unit = Parser::default().parse(Rc::new(Source::new(&*file.bytes, Lexing::Code)));
        let function = unit
            .symbols
            .iter()
            .find(|symbol| symbol.kind == SymbolKind::Function && *symbol.name == *top.as_bytes())?;
        let Form::Integer(rank, sign) = function.ty.signature()?.result.form else { return None };
        let bits = if (rank, model) == (Rank::Long, Some(DataModel::Ilp32)) { 32 } else { rank.bits() };
        Some(ReturnValue { bits: 0, bytes: (bits / 8).clamp(1, 8), is_signed: sign != Sign::Unsigned })
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        thread.spawn_scoped(scope, || dialect::sources(program).find_map(in_file)).ok()?.join().ok()?
    })
}
