//! What a program must keep for the files that are reduced with it.

use nub_languages::lexer::words;
use nub_languages::p4::stf::{self, Command, Entry};
use nub_languages::p4::{Kind, Node, Role, Unit};

use crate::language::Context;

/// The nodes that packet tests name, and the declarations whose names other source files contain.
pub fn needed(unit: &Unit, context: Context<'_>) -> Vec<u32> {
    let mut needed: Vec<Node> = Vec::new();
    let others = context.program.files.iter().enumerate().filter(|(index, _)| *index != context.file);
    for (_, file) in others {
        if file.path.extension().is_none_or(|extension| extension != "stf") {
            let is_exported = |node: &Node| !node.name().is_empty() && node.enclosing(Kind::Block).is_none();
            needed.extend(unit.nodes().filter(is_exported).filter(|node| context.foreign_words.contains(node.name())));
            continue;
        }
        for line in stf::parse(&file.bytes) {
            match line.command {
                Command::Entry(entry) => needed.extend(needed_by_entry(unit, &entry, &file.bytes)),
                Command::Packet { .. } => {}
                Command::Other => {
                    let command = file.bytes[line.range].split(|&byte| byte == b'#').next().unwrap_or_default();
                    needed
                        .extend(unit.all(Kind::Instance).filter(|node| words(command).any(|word| word == node.name())));
                }
            }
        }
    }
    needed.into_iter().map(|node| node.index).collect()
}

fn needed_by_entry<'a>(unit: &'a Unit, entry: &Entry, test: &[u8]) -> Vec<Node<'a>> {
    let is_named = |node: Node, written: &[u8]| {
        words(node.control_plane_name()).last().into_iter().chain([node.name()]).any(|name| stf::names(written, name))
    };
    let mut needed = Vec::new();
    for table in unit.all(Kind::Table).filter(|&table| is_named(table, &test[entry.table.clone()])) {
        let listed = table.children_of(Kind::Actions).flat_map(Node::children);
        for (row, action) in listed.filter_map(|row| Some((row, row.child(Role::Value)?.declaration()?))) {
            if is_named(action, &test[entry.action.clone()]) {
                needed.extend(
                    action.children_of(Kind::Annotation).chain(action.list(Role::Parameters)).chain([row, action]),
                );
            }
        }
        // The control plane names a key by its text, and drops a table that is never applied.
        let keys = table.children_of(Kind::Keys).flat_map(Node::subtree).filter(|_| !entry.keys.is_empty());
        needed.extend(keys.flat_map(|part| [Some(part), part.declaration()]).flatten());
        needed.extend(table.children_of(Kind::Annotation).chain(table.uses().take(1)).chain([table]));
        needed.extend(table.enclosing(Kind::Control));
    }
    needed.retain(|node| !node.is_included());
    needed
}
