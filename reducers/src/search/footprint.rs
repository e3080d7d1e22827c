//! Which tokens a set of moves removes, counting the definitions that lose their last use.

use nub_languages::lexer::{Span, words};

use crate::document::Fragment;
use crate::language::{Definition, Move};

const NO_DEFINITION: u32 = u32::MAX;

pub struct Footprint<'a> {
    definitions: &'a [Definition],
    definition_used: Vec<u32>,
    uses_left: Vec<u32>,
    is_removed: Vec<bool>,
    /// Disjoint, in the order of removal.
    removed: Vec<Span>,
}

impl<'a> Footprint<'a> {
    pub fn new(tokens: usize, definitions: &'a [Definition]) -> Self {
        let mut definition_used = vec![NO_DEFINITION; tokens];
        let mut uses_left = vec![0; definitions.len()];
        for (index, definition) in definitions.iter().enumerate() {
            // A name that a parser assumed may lie past the last token.
            for &token in definition.uses.iter().filter(|&&token| token < tokens) {
                // A token counts for one definition; any other that it uses then never reaches zero.
                if definition_used[token] != index as u32 {
                    definition_used[token] = index as u32;
                    uses_left[index] += 1;
                }
            }
        }
        Self { definitions, definition_used, uses_left, is_removed: vec![false; tokens], removed: Vec::new() }
    }

    pub fn removed(&self) -> &[Span] {
        &self.removed
    }

    /// Adds a move. Following definitions stops after `reach` tokens, which keeps long call chains linear.
    pub fn add(&mut self, step: &Move, reach: usize) {
        let mut kept: Vec<Span> = copies(step).collect();
        kept.sort();
        let mut unused = Vec::new();
        for splice in &step.splices {
            self.remove_except(splice.span, &kept, &mut unused);
        }
        let mut followed = 0;
        while let Some(definition) = unused.pop().filter(|_| !step.is_bare && followed < reach) {
            for &span in &self.definitions[definition].spans {
                followed += span.len();
                self.remove_except(span, &kept, &mut unused);
            }
        }
    }

    /// Undoes every removal after the first `count` spans.
    pub fn truncate(&mut self, count: usize) {
        for token in self.removed.drain(count..).flat_map(Span::indices) {
            self.is_removed[token] = false;
            if let Some(uses) = self.uses_left.get_mut(self.definition_used[token] as usize) {
                *uses += 1;
            }
        }
    }

    fn remove_except(&mut self, span: Span, kept: &[Span], unused: &mut Vec<usize>) {
        let mut start = span.start;
        for copy in kept.iter().filter(|copy| copy.overlaps(span)) {
            self.remove(Span::new(start, copy.start.max(start)), unused);
            start = start.max(copy.end.min(span.end));
        }
        self.remove(Span::new(start, span.end), unused);
    }

    fn remove(&mut self, span: Span, unused: &mut Vec<usize>) {
        let first_run = self.removed.len();
        for token in span.indices() {
            if std::mem::replace(&mut self.is_removed[token], true) {
                continue;
            }
            match self.removed[first_run..].last_mut() {
                Some(run) if run.end == token => run.end += 1,
                _ => self.removed.push(Span::token(token)),
            }
            let definition = self.definition_used[token] as usize;
            if let Some(uses) = self.uses_left.get_mut(definition) {
                *uses -= 1;
                unused.extend((*uses == 0).then_some(definition));
            }
        }
    }
}

fn copies(step: &Move) -> impl Iterator<Item = Span> {
    step.splices.iter().flat_map(|splice| &splice.with).filter_map(|fragment| match fragment {
        Fragment::Copy(span) => Some(*span),
        Fragment::Text(_) => None,
    })
}

/// About how many tokens a move adds. Brackets are left out, as they are mostly swept away.
pub fn added_tokens(step: &Move) -> usize {
    let written = |fragment: &Fragment| match fragment {
        Fragment::Copy(_) => 0,
        Fragment::Text(text) if text.starts_with('"') => 1,
        Fragment::Text(text) => words(text.as_bytes()).count() + text.matches([';', '=', '*', ',', '-', '!']).count(),
    };
    let mut distinct: Vec<Span> = copies(step).collect();
    let copied: usize = distinct.iter().map(|span| span.len()).sum();
    distinct.sort();
    distinct.dedup();
    let repeated = copied - distinct.iter().map(|span| span.len()).sum::<usize>();
    repeated + step.splices.iter().flat_map(|splice| &splice.with).map(written).sum::<usize>()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::Splice;
    use crate::text::TOKENS;

    fn replacing(start: usize, end: usize, with: Vec<Fragment>) -> Move {
        Move::new(&TOKENS, 0.1, vec![Splice { span: Span::new(start, end), with }])
    }

    fn removed(footprint: &Footprint<'_>) -> Vec<(usize, usize)> {
        footprint.removed().iter().map(|span| (span.start, span.end)).collect()
    }

    #[test]
    fn a_definition_goes_with_its_last_use_and_takes_others_along() {
        let definitions = [
            Definition { spans: vec![Span::new(0, 2)], uses: vec![4, 4, 12] },
            Definition { spans: vec![Span::new(3, 6)], uses: vec![8, 10] },
        ];
        let mut footprint = Footprint::new(12, &definitions);
        footprint.add(&replacing(8, 9, Vec::new()), usize::MAX);
        let after_last_use = |footprint: &mut Footprint<'_>, step: &Move, reach| {
            footprint.truncate(1);
            footprint.add(step, reach);
            removed(footprint)
        };
        let last_use = replacing(9, 11, Vec::new());
        assert_eq!(after_last_use(&mut footprint, &last_use, 4), [(8, 9), (9, 11), (3, 6), (0, 2)]);
        assert_eq!(after_last_use(&mut footprint, &last_use, 3), [(8, 9), (9, 11), (3, 6)]);
        assert_eq!(after_last_use(&mut footprint, &last_use.bare(), usize::MAX), [(8, 9), (9, 11)]);
    }

    #[test]
    fn a_copied_token_stays_and_a_second_copy_is_added() {
        let copy = || Fragment::Copy(Span::new(3, 5));
        let step = replacing(1, 8, vec![copy(), "(x = -y);".into(), copy(), "\"a, b\"".into()]);
        let mut footprint = Footprint::new(9, &[]);
        footprint.add(&step, usize::MAX);
        assert_eq!(removed(&footprint), [(1, 3), (5, 8)]);
        assert_eq!(added_tokens(&step), 2 + 5 + 1);
    }
}
