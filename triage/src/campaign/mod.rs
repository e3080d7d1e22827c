//! Campaigns: running, importing and triaging many cases.
