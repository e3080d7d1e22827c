//! Which symbol a name means at a point of the walk.

use std::rc::Rc;

use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Binding {
    symbol: u32,
    depth: usize,
}

type Hidden = (Rc<[u8]>, Option<Binding>);

#[derive(Default)]
pub struct Scopes {
    visible: FxHashMap<Rc<[u8]>, Binding>,
    /// For each open block, the bindings that it hides or adds.
    undo: Vec<Vec<Hidden>>,
}

impl Scopes {
    pub fn is_global(&self) -> bool {
        self.undo.is_empty()
    }

    pub fn open(&mut self) {
        self.undo.push(Vec::new());
    }

    pub fn close(&mut self) {
        for (name, hidden) in self.undo.pop().into_iter().flatten().rev() {
            match hidden {
                Some(binding) => self.visible.insert(name, binding),
                None => self.visible.remove(&name),
            };
        }
    }

    pub fn bind(&mut self, name: Rc<[u8]>, symbol: u32) {
        let hidden = self.visible.insert(name.clone(), Binding { symbol, depth: self.undo.len() });
        if let Some(block) = self.undo.last_mut() {
            block.push((name, hidden));
        }
    }

    pub fn find(&self, name: &[u8]) -> Option<u32> {
        self.visible.get(name).map(|binding| binding.symbol)
    }

    pub fn find_innermost(&self, name: &[u8]) -> Option<u32> {
        self.visible.get(name).filter(|binding| binding.depth == self.undo.len()).map(|binding| binding.symbol)
    }
}
