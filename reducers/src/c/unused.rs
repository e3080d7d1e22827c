//! Finds the declarations that nothing live refers to.

use nub_languages::c::{Kind, Node, Role, Symbol, SymbolKind};
use rustc_hash::FxHashMap;

use super::cuts::{delete_declarators, delete_statement, delete_symbol};
use super::view::View;
use crate::document::Splice;
use crate::language::Definition;

/// Marks what can be reached. An *owner* is a node that is kept or deleted as a whole.
pub struct Liveness<'a> {
    view: &'a View<'a>,
    owner_of: Vec<u32>,
    needs: FxHashMap<u32, Vec<usize>>,
    is_live_owner: Vec<bool>,
    is_live_symbol: Vec<bool>,
}

fn is_owner(node: Node<'_>) -> bool {
    match node.parent() {
        None => true,
        Some(parent) if parent.is(Kind::Declaration) => node.role() == Role::Declarator,
        Some(parent) => node.is(Kind::Declaration) && !parent.is(Kind::Function),
    }
}

fn is_sweepable(symbol: &Symbol) -> bool {
    !matches!(symbol.kind, SymbolKind::Parameter | SymbolKind::Member | SymbolKind::Label)
        && !symbol.declarations.is_empty()
}

/// A compiler emits every external function, but a program that is run needs only what `main` reaches.
pub fn is_root(view: &View<'_>, symbol: &Symbol) -> bool {
    let is_emitted = symbol.kind == SymbolKind::Function && !symbol.is_static && !view.runs;
    view.is_anchored(symbol) || (is_emitted && view.unit.definition(symbol).is_some())
}

impl<'a> Liveness<'a> {
    pub fn new(view: &'a View<'a>) -> Self {
        let unit = view.unit;
        let mut owner_of: Vec<u32> = Vec::new();
        for node in unit.nodes() {
            owner_of.push(
                node.parent().filter(|_| !is_owner(node)).map_or(node.index, |parent| owner_of[parent.index as usize]),
            );
        }
        let mut needs: FxHashMap<u32, Vec<usize>> = FxHashMap::default();
        for (index, symbol) in unit.symbols.iter().enumerate().filter(|(_, symbol)| is_sweepable(symbol)) {
            // A local whose initialiser has effects is needed by the code around it.
            let acts = |name: &Node<'_>| name.declarator().child(Role::Value).is_some_and(Node::has_effects);
            let actors = unit.declarations(symbol).filter(acts).filter_map(|name| name.declaration()?.parent());
            for user in unit.uses(symbol).chain(actors) {
                needs.entry(owner_of[user.index as usize]).or_default().push(index);
            }
        }
        let (is_live_owner, is_live_symbol) = (vec![false; owner_of.len()], vec![false; unit.symbols.len()]);
        let mut liveness = Self { view, owner_of, needs, is_live_owner, is_live_symbol };
        let is_opaque = |item: &Node<'_>| {
            matches!(item.kind(), Kind::Unparsed | Kind::ExpressionStatement) || view.is_protected(item.span())
        };
        let mut roots: Vec<usize> =
            (0..unit.symbols.len()).filter(|&index| is_root(view, &unit.symbols[index])).collect();
        for item in unit.items().filter(is_opaque) {
            liveness.mark_owner(item, &mut roots);
        }
        roots.into_iter().for_each(|symbol| liveness.mark(symbol));
        liveness
    }

    fn mark_owner(&mut self, owner: Node<'_>, pending: &mut Vec<usize>) {
        if !std::mem::replace(&mut self.is_live_owner[owner.index as usize], true) {
            pending.extend(self.needs.get(&owner.index).into_iter().flatten());
        }
    }

    pub fn mark(&mut self, symbol: usize) {
        let unit = self.view.unit;
        let mut pending = vec![symbol];
        while let Some(index) = pending.pop() {
            if std::mem::replace(&mut self.is_live_symbol[index], true) || !is_sweepable(&unit.symbols[index]) {
                continue;
            }
            for name in unit.declarations(&unit.symbols[index]) {
                let owner = unit.node(self.owner_of[name.index as usize]);
                self.mark_owner(owner, &mut pending);
                if let Some(declaration) = owner.parent().filter(|_| owner.role() == Role::Declarator) {
                    self.mark_owner(declaration, &mut pending);
                }
            }
        }
    }

    /// Marks the dead symbols that no other dead one needs, and so in the end everything, and returns them.
    pub fn revive_all(&mut self) -> Vec<&'a Symbol> {
        let symbols = &self.view.unit.symbols;
        let mut order: Vec<usize> = (0..symbols.len()).filter(|&index| is_sweepable(&symbols[index])).collect();
        order.sort_by_key(|&index| std::cmp::Reverse((symbols[index].is_global, symbols[index].declarations.last())));
        let mut revived = Vec::new();
        for index in order {
            let owner = self.owner_of[symbols[index].declarations[0] as usize];
            if !self.is_live_symbol[index] && !self.is_live_owner[owner as usize] {
                self.mark(index);
                revived.push(&symbols[index]);
            }
        }
        revived
    }

    pub fn delete_dead(&self) -> Vec<Splice> {
        let is_live = |node: Node<'_>| self.is_live_owner[node.index as usize];
        let mut splices = Vec::new();
        for item in self.view.unit.items() {
            if !is_live(item) {
                splices.push(delete_statement(item));
                continue;
            }
            for declaration in item.subtree().filter(|node| node.is(Kind::Declaration) && is_owner(*node)) {
                if !declaration.declarators().all(is_live) {
                    splices.extend(delete_declarators(declaration, is_live(declaration), |declarator| {
                        !is_live(declarator)
                    }));
                }
            }
        }
        splices
    }
}

pub fn definitions(view: &View<'_>) -> Vec<Definition> {
    let unit = view.unit;
    let define = |symbol: &Symbol| {
        let spans: Vec<_> = delete_symbol(unit, symbol).into_iter().map(|splice| splice.span).collect();
        let uses =
            unit.uses(symbol).map(|node| node.span()).filter(|user| !spans.iter().any(|span| span.contains(*user)));
        Definition { uses: uses.map(|span| span.start).collect(), spans }
    };
    let is_swept =
        |symbol: &&Symbol| is_sweepable(symbol) && symbol.kind != SymbolKind::Enumerator && !is_root(view, symbol);
    unit.symbols.iter().filter(is_swept).map(define).collect()
}
