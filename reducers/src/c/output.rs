//! Edits to what a program prints: its `printf` calls, and the checksum that hides which value is wrong.

use nub_languages::c::{Form, Kind, Node, Rank, Role, Symbol, SymbolKind};
use nub_languages::lexer::Span;

use super::cuts::{child_spans, delete_elements, parameters};
use super::passes::OUTPUT;
use super::position::operands;
use super::view::View;
use crate::document::Splice;
use crate::language::Move;

/// A function must be called this often to be taken for a checksum.
const FEWEST_CALLS: usize = 3;

/// A call of `printf` with a literal format.
struct Printing<'a> {
    format: Node<'a>,
    values: Vec<Node<'a>>,
    /// The text before the first `%`, and then the text after each.
    pieces: Vec<&'a str>,
}

impl<'a> Printing<'a> {
    fn of(call: Node<'a>) -> Option<Self> {
        call.child(Role::Callee).filter(|callee| is_printf(callee.text()))?;
        let mut values = operands(call);
        let format = *values.first().filter(|first| first.span().len() == 1 && first.text().starts_with(b"\""))?;
        values.remove(0);
        let pieces: Vec<&str> = std::str::from_utf8(format.text()).ok()?.split('%').collect();
        let is_plain = pieces.len() == values.len() + 1 && pieces[1..].iter().all(|piece| conversion(piece).is_some());
        is_plain.then_some(Self { format, values, pieces })
    }

    fn with_format(&self, text: String) -> Option<Splice> {
        (text.as_bytes() != self.format.text()).then(|| Splice::replace(self.format.span(), text))
    }

    /// A format of just the conversions, apart from one.
    fn bare_format(&self, skipped: Option<usize>) -> String {
        let kept = self.pieces[1..].iter().enumerate().filter(|(index, _)| Some(*index) != skipped);
        let conversions: Vec<String> = kept.filter_map(|(_, piece)| Some(format!("%{}", conversion(piece)?))).collect();
        format!("\"{}\\n\"", conversions.join(" "))
    }
}

fn is_printf(name: &[u8]) -> bool {
    matches!(name, b"printf" | b"__builtin_printf")
}

/// What follows a `%`, up to and including its letter.
fn conversion(piece: &str) -> Option<&str> {
    let length = piece.find(|letter: char| !"0123456789#+-. lhzjtL".contains(letter))?;
    piece.get(..=length).filter(|conversion| conversion.ends_with(|letter| "diouxXcspfeg".contains(letter)))
}

/// The length modifier that prints this integer.
pub fn length_modifier(value: Node<'_>) -> Option<&'static str> {
    match value.ty().promoted().form {
        Form::Integer(Rank::Int, _) => Some(""),
        Form::Integer(Rank::Long, _) => Some("l"),
        Form::Integer(Rank::LongLong, _) => Some("ll"),
        _ => None,
    }
}

/// Makes a format follow the types of its values, which an edit may have changed.
pub fn repair(call: Node<'_>) -> Option<Splice> {
    let printing = Printing::of(call)?;
    let fit = |(piece, &value): (&&str, &Node<'_>)| {
        let fitted = || {
            let (head, letter) = conversion(piece).map(|whole| whole.split_at(whole.len() - 1))?;
            let flags = head.trim_end_matches('l');
            let is_ours = "diouxX".contains(letter) && !flags.contains(['h', 'z', 'j', 't']);
            // A bit-field prints as an int whatever it was declared as.
            let length = length_modifier(value).filter(|_| is_ours && !value.bare().is(Kind::Select))?;
            Some(format!("%{flags}{length}{}", &piece[head.len()..]))
        };
        fitted().unwrap_or_else(|| format!("%{piece}"))
    };
    let rest: String = printing.pieces[1..].iter().zip(&printing.values).map(fit).collect();
    printing.with_format(format!("{}{rest}", printing.pieces[0]))
}

/// Such a call that always runs prints the same with any compiler.
pub fn prints_only_constants(call: Node<'_>) -> bool {
    let is_in_main = call.item().declared_name().is_some_and(|name| name.text() == b"main");
    let always_runs = is_in_main && call.ancestors().nth(2).is_some_and(|owner| owner.is(Kind::Function));
    always_runs
        && Printing::of(call).is_some_and(|printing| {
            !printing.values.is_empty() && printing.values.iter().all(|value| value.constant().is_some())
        })
}

/// What a call of `printf` prints, if that is one value.
pub fn only_value(call: Node<'_>) -> Option<Node<'_>> {
    Printing::of(call).filter(|printing| printing.values.len() == 1).map(|printing| printing.values[0])
}

pub fn moves(call: Node<'_>, moves: &mut Vec<Move>) -> Option<()> {
    let printing = Printing::of(call).filter(|printing| !printing.values.is_empty())?;
    let shorter = printing.with_format(printing.bare_format(None));
    moves.extend(shorter.map(|splice| Move::new(&OUTPUT, 0.01, vec![splice]).keeping_meaning().worth(0.5)));
    let arguments = child_spans(call.child(Role::Arguments)?);
    for skipped in (0..printing.values.len()).filter(|_| printing.values.len() > 1) {
        let mut splices = delete_elements(&arguments, |index| index == skipped + 1);
        splices.extend(printing.with_format(printing.bare_format(Some(skipped))));
        moves.push(Move::new(&OUTPUT, 0.1, splices));
    }
    Some(())
}

/// The name under which the program calls `printf`, and the item that first declares it.
pub fn printer<'a>(view: &View<'a>) -> Option<(&'static str, usize)> {
    let callee = view.unit.nodes().find(|node| node.role() == Role::Callee && is_printf(node.text()))?;
    let declared = callee.symbol().and_then(|symbol| view.unit.declarations(symbol).next());
    let name = if callee.text() == b"printf" { "printf" } else { "__builtin_printf" };
    Some((name, declared.map_or(0, |name| name.span().start)))
}

/// Makes the busiest function that takes a number and returns nothing print that number instead.
pub fn print_directly(view: &View<'_>) -> Option<Splice> {
    let (print, declared_at) = printer(view)?;
    let printing = |symbol: &Symbol| {
        let definition = view.unit.definition(symbol).filter(|definition| definition.span().start > declared_at)?;
        let value = parameters(definition.declared_name()?)?.first_child()?;
        let body: Span = definition.child(Role::Body)?.span();
        let name = String::from_utf8_lossy(value.declared_name()?.text());
        let text = format!("{{ {print}(\"%{}x\\n\", {name}); }}", length_modifier(value)?);
        (symbol.ty.signature()?.result.is_void() && symbol.uses.len() >= FEWEST_CALLS && !view.is_protected(body))
            .then(|| (symbol.uses.len(), Splice::replace(body, text)))
    };
    view.symbols(SymbolKind::Function).filter_map(printing).max_by_key(|(calls, _)| *calls).map(|(_, splice)| splice)
}
