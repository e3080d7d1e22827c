//! `nub report`, from end to end. The page is driven in headless Chromium.

mod browser;
mod bug_reports;
mod campaigns;
mod figures;
mod files;
mod page;
mod reproduce;
#[expect(dead_code, reason = "shared with the campaign's tests")]
#[path = "../campaign/support.rs"]
mod support;
