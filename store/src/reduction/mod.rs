//! What a reduction keeps: its trace and its cached verdicts.
