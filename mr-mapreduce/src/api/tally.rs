//! A stage's own count, kept without locks or formatting and published now and then.

use std::any::Any;

use crate::base::opaque_debug;
use crate::base::{CounterName, Counters};
use crate::task::Task;

/// Past this many, a search through the names is slower than the map in `Counters`.
const QUICK_COUNTERS: usize = 16;

/// Counter increments that wait, without a lock, until they are published. Every `Context` has one.
#[derive(Default)]
pub struct Tally {
    quick: Vec<Quick>,
    others: Counters,
}

opaque_debug!(Tally);

struct Quick {
    variant: Option<Box<dyn Any + Send>>,
    name: (String, String),
    amount: i64,
}

impl Tally {
    /// Adds to a counter.
    #[inline]
    pub fn add(&mut self, counter: impl CounterName, amount: i64) {
        let is_it = |quick: &&mut Quick| {
            counter.is(quick.variant.as_deref().map(|variant| variant as _), &quick.name.0, &quick.name.1)
        };
        match self.quick.iter_mut().find(is_it) {
            Some(quick) => quick.amount = quick.amount.wrapping_add(amount),
            None => self.add_new(counter, amount),
        }
    }

    #[cold]
    fn add_new(&mut self, counter: impl CounterName, amount: i64) {
        if self.quick.len() == QUICK_COUNTERS {
            return self.others.increment(counter, amount);
        }
        let name = (counter.group().into_owned(), counter.name().into_owned());
        self.quick.push(Quick { variant: counter.variant(), name, amount });
    }

    /// Moves the increments to the task's counters.
    #[inline]
    pub fn publish(&mut self, task: &Task) {
        // `others` has nothing until `quick` is full.
        if !self.quick.is_empty() {
            self.move_to(task);
        }
    }

    fn move_to(&mut self, task: &Task) {
        self.quick.drain(..).for_each(|quick| task.increment(quick.name, quick.amount));
        if !self.others.is_empty() {
            task.add_counters(&std::mem::take(&mut self.others));
        }
    }
}
