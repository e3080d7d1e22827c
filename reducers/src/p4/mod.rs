//! Typed passes for P4-16.

use crate::Settings;
use crate::language::{Language, Pass};

pub static PASSES: &[&Pass] = &[];

/// `None` leaves the file to the text passes.
pub fn language(_settings: &Settings) -> Option<Box<dyn Language>> {
    None
}
