//! Processes, limits, tool profiles and undefined-behaviour guards.
//!
//! Everything runs in a [`Sandbox`]. A reduction asks a [`Test`]: a user's [`Script`], or a [`Command`] or [`Tool`]
//! whose failure is [`Pinned`]. A campaign takes tools from the [`Toolbox`] and calls [`ToolSubject::examine`].

mod command;
mod dialect;
mod error;
mod executor;
pub mod flags;
mod guards;
mod includes;
pub mod interrupt;
mod janitor;
mod leftovers;
pub mod limits;
mod p4include;
mod pinned;
mod process;
pub mod programs;
mod remote;
mod sandbox;
mod script;
mod subject;
mod test;
mod tool;
mod validity;
mod words;

pub use command::{Command, CommandOptions, EXE};
pub use dialect::{DataModel, Dialect, Language};
pub use error::{Retry, infrastructure};
pub use executor::{SlurmOptions, serve_as_worker};
pub use guards::{Behaviour, Fault, Finding, GuardOptions, Guards, MissingGuard, ReturnValue, Toolchain};
pub use includes::beside as headers_beside;
pub use pinned::{PinOptions, Pinned};
pub use process::{Invocation, Output, ending};
pub use remote::Session as RemoteSession;
pub use sandbox::{Folder, Sandbox, SandboxOptions};
pub use script::{Script, ScriptOptions, ScriptSource};
pub use subject::{Conditions, Run, Subject, examine, remarks};
pub use test::{Baseline, OtherFailure, Refusal, Test};
pub use tool::{
    Comparison, FILE_NAME as PROFILE_FILE, Identifier, NOT_VALIDATED, NotInstalled, Profile, ProfileError,
    RandomDirectives, Recipe, RecipeStep, Tool, ToolOptions, ToolSubject, Toolbox, Words,
};
