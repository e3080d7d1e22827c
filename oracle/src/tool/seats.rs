//! Keeps the runs of one tool within its licence count.

use std::sync::{Condvar, Mutex};
use std::time::Duration;

use nub_model::OracleError;

use crate::interrupt;

pub(super) struct Seats {
    free: Mutex<usize>,
    freed: Condvar,
}

pub(super) struct Seat<'a>(&'a Seats);

impl Seats {
    pub(super) fn new(count: usize) -> Self {
        Self { free: Mutex::new(count), freed: Condvar::new() }
    }

    pub(super) fn take(&self) -> Result<Seat<'_>, OracleError> {
        let mut free = self.free.lock().unwrap();
        while *free == 0 {
            interrupt::check()?;
            free = self.freed.wait_timeout(free, Duration::from_millis(100)).unwrap().0;
        }
        *free -= 1;
        Ok(Seat(self))
    }
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        *self.0.free.lock().unwrap() += 1;
        self.0.freed.notify_one();
    }
}
