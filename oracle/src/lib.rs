//! Processes, limits, tool profiles and undefined-behaviour guards.
