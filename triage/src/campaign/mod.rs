//! Campaigns: getting results in, turning them into bugs, and buying the evidence that tells bugs apart.

mod catalog;
pub mod decisions;
mod error;
pub mod files;
pub mod import;
pub mod investigation;
mod lab;
mod manifest;
pub mod overview;
mod reading;
mod results;
pub mod running;
mod text;

pub use catalog::Catalog;
pub use error::CampaignError;
pub use lab::Lab;
pub use manifest::Manifest;
pub use results::{ReadRun, Results, has_own_flags};
