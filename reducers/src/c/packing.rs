//! Cuts `#pragma pack` lines down to those that change the layout of a struct.

use nub_languages::c::{Kind, Role, Unit};
use nub_languages::lexer::{Span, TokenKind, words};

use crate::document::Splice;

/// `None` if nothing can go, or if a header, a conditional or an unknown form hides what the lines do.
pub fn rewrite(unit: &Unit) -> Option<Vec<Splice>> {
    let source = &unit.source;
    let lines: Vec<usize> =
        source.all().indices().filter(|&index| source.kind(index) == Some(TokenKind::Directive)).collect();
    if lines.is_empty() || unit.items().any(|item| item.is(Kind::Unparsed)) {
        return None;
    }
    let records: Vec<Span> = unit
        .nodes()
        .filter(|node| node.is(Kind::Record))
        .filter_map(|node| Some(node.child(Role::Body)?.span()))
        .collect();
    let (mut saved, mut alignment) = (Vec::new(), None);
    let mut settings: Vec<(usize, Option<&[u8]>)> = Vec::new();
    for index in lines {
        match words(source.text(index)).collect::<Vec<_>>()[..] {
            [b"pragma", b"pack"] => alignment = None,
            [b"pragma", b"pack", b"pop"] => alignment = saved.pop()?,
            [b"pragma", b"pack", b"push"] => saved.push(alignment),
            [b"pragma", b"pack", b"push", bytes] if bytes[0].is_ascii_digit() => saved.push(alignment.replace(bytes)),
            [b"pragma", b"pack", bytes] if bytes[0].is_ascii_digit() => alignment = Some(bytes),
            [b"pragma", other, ..] if other != b"pack" => continue,
            _ => return None,
        }
        settings.push((index, alignment));
    }
    let (mut splices, mut in_force) = (Vec::new(), None);
    for (position, &(index, alignment)) in settings.iter().enumerate() {
        let next = settings.get(position + 1).map_or(usize::MAX, |&(next, _)| next);
        let later = records.partition_point(|body| body.start < index);
        if later > 0 && records[later - 1].end > index {
            return None;
        }
        let line = format!("#pragma pack({})", String::from_utf8_lossy(alignment.unwrap_or_default()));
        if alignment == in_force || records.get(later).is_none_or(|body| body.start > next) {
            splices.push(Splice::delete(Span::token(index)));
        } else {
            in_force = alignment;
            splices.extend((source.text(index) != line.as_bytes()).then(|| Splice::replace(Span::token(index), line)));
        }
    }
    splices.iter().any(|splice| splice.with.is_empty()).then_some(splices)
}
