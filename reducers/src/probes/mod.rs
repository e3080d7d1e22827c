//! Rewrites that keep a program's meaning, for finding what triggers a failure.
