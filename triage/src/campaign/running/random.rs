//! Directives drawn from a profile's lists. The program decides the draw, so a repeated campaign makes the same cases.

use nub_model::{Digest, Program, SourceFile};
use nub_oracle::RandomDirectives;
use nub_reducers::probes::directives::{Place, sprinkle};

use crate::campaign::lab::program_name;

struct Dice(Digest);

impl Dice {
    fn roll(&mut self, sides: usize) -> usize {
        self.0 = Digest::of(&self.0.0);
        usize::from(u16::from_le_bytes([self.0.0[0], self.0.0[1]])) % sides.max(1)
    }
}

/// About half of the places get a directive.
pub(super) fn add_directives(program: &Program, flags: &mut Vec<String>, random: &RandomDirectives) -> Program {
    let mut dice = Dice(Digest::of(program_name(program).as_bytes()));
    let drawn: Vec<_> = random
        .flags
        .iter()
        .filter_map(|choices| choices.get(dice.roll(choices.len())))
        .flat_map(|words| words.0.clone())
        .collect();
    if drawn.iter().any(|flag| flag.starts_with("-O")) {
        flags.retain(|flag| !flag.starts_with("-O"));
    }
    flags.extend(drawn);
    let mut choose = |place| {
        let lines = match place {
            Place::BeforeLoop => &random.before_loop,
            Place::InLoop => &random.in_loop,
            Place::InFunction => &random.in_function,
        };
        lines.get(dice.roll(2 * lines.len())).cloned()
    };
    let mut files: Vec<_> = program.files.iter().map(|file| sprinkle(file, &mut choose)).collect();
    for (name, lines) in &random.lines {
        let own = files
            .extract_if(.., |file| file.path.as_os_str() == name.as_str())
            .map(|file| [&file.bytes[..], b"\n"].concat())
            .next();
        let added = lines.iter().filter(|_| dice.roll(2) == 0).flat_map(|line| format!("{line}\n").into_bytes());
        let bytes: Vec<_> = own.into_iter().flatten().chain(added).collect();
        files.extend((!bytes.is_empty()).then(|| SourceFile::new(name, bytes)));
    }
    Program { files }
}
