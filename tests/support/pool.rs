//! Servers that are slow to start, lent to one test at a time.

use std::ops::{Deref, DerefMut};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// How many servers of one kind run at once. Further tests wait for their turn. Servers take CPU time while they wait,
/// so on two cores a larger pool is slower.
const SIZE: usize = 3;

pub trait Reusable: Sized + 'static {
    fn start() -> Self;

    /// Undoes what the last test did. If that cannot be done it returns false, and the server is replaced.
    fn reset(&mut self) -> bool;
}

pub struct Pool<T> {
    state: Mutex<State<T>>,
    returned: Condvar,
}

struct State<T> {
    idle: Vec<T>,
    lent: usize,
    waiting: usize,
}

impl<T: Reusable> Pool<T> {
    pub const fn new() -> Self {
        Self { state: Mutex::new(State { idle: Vec::new(), lent: 0, waiting: 0 }), returned: Condvar::new() }
    }

    /// A test that holds one lease must not wait for another from the same pool.
    pub fn lease(&'static self) -> Lease<T> {
        let mut state = self.state();
        state.waiting += 1;
        state = self.returned.wait_while(state, |state| state.lent == SIZE).unwrap();
        state.waiting -= 1;
        state.lent += 1;
        let used = state.idle.pop();
        drop(state);

        // It exists before the server does, so that a failure to start gives the place back.
        let mut lease = Lease { server: None, pool: self };
        let clean = used.and_then(|mut server| server.reset().then_some(server));
        lease.server = Some(clean.unwrap_or_else(T::start));
        lease
    }

    fn state(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Dropping it gives the server back. Declare it before whatever uses the server, so that it drops after that.
pub struct Lease<T: Reusable> {
    server: Option<T>,
    pool: &'static Pool<T>,
}

impl<T: Reusable> Deref for Lease<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.server.as_ref().unwrap()
    }
}

impl<T: Reusable> DerefMut for Lease<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.server.as_mut().unwrap()
    }
}

impl<T: Reusable> Drop for Lease<T> {
    fn drop(&mut self) {
        // A failed test may have left its server in any state.
        let server = self.server.take().filter(|_| !std::thread::panicking());
        let mut state = self.pool.state();
        state.idle.extend(server);
        state.lent -= 1;
        // A static is never dropped, so the last test stops the servers.
        if state.lent == 0 && state.waiting == 0 {
            state.idle.clear();
        }
        self.pool.returned.notify_one();
    }
}
