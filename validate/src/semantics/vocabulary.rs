//! Numbers for the members of enums, for errors and for actions, the same in every program.

use std::cell::RefCell;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

/// The family of all errors. Its member 0 is `NoError`.
pub const ERROR: &[u8] = b"error";
/// p4c's back ends also number an enum's members from 0, in 32 bits.
pub const CODE_WIDTH: u32 = 32;

pub struct Vocabulary(RefCell<FxHashMap<Vec<u8>, Vec<Vec<u8>>>>);

impl Default for Vocabulary {
    fn default() -> Self {
        Self(RefCell::new([(ERROR.to_vec(), vec![b"NoError".to_vec()])].into_iter().collect()))
    }
}

impl Vocabulary {
    pub fn code(&self, family: &[u8], name: &[u8]) -> usize {
        let mut families = self.0.borrow_mut();
        let members = families.entry(family.to_vec()).or_default();
        members.iter().position(|member| member == name).unwrap_or_else(|| {
            members.push(name.to_vec());
            members.len() - 1
        })
    }

    pub fn size(&self, family: &[u8]) -> usize {
        self.0.borrow().get(family).map_or(0, Vec::len)
    }

    pub fn name(&self, family: &[u8], code: usize) -> Option<String> {
        Some(self.0.borrow().get(family)?.get(code)?.to_str_lossy().into_owned())
    }
}
