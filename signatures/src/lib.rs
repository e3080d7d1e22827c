//! Signatures from logs; ribbons, clusters and estimates.
