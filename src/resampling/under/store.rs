//! The store of rows by which condensing and one-sided selection classify the others.

use super::remaining::Remaining;
use crate::base::input;
use crate::neighbors::{Poll, Voters};
use crate::resampling::labels::Labels;
use crate::{Error, Result};

/// For each row, whether it is protected or among `size` drawn from its class.
pub(super) fn initial_store(remaining: &Remaining<'_>, size: usize) -> Result<Vec<bool>> {
    input::at_least("initial_rows", size, 1)?;
    let labels = remaining.labels;
    let rows = 0..labels.nrows();
    let mut stored: Vec<bool> = rows.map(|row| !remaining.is_cleaned(row)).collect();
    for class in (0..labels.counts.len()).filter(|&class| remaining.cleaned[class]) {
        if labels.counts[class] < size {
            return Err(Error::ClassTooSmall {
                class: remaining.input.name(class),
                size: labels.counts[class],
                argument: "initial_rows",
                value: size,
                remedy: "start from fewer rows, or protect the class with `clean`",
            });
        }
        for row in labels.sample(class, size, remaining.input.seed()) {
            stored[row] = true;
        }
    }
    Ok(stored)
}

/// A row outside the store, with the votes of the nearest stored rows that it has met.
#[derive(Clone, Copy)]
pub(super) struct Waiting {
    pub(super) row: usize,
    squared: f64,
    friends: usize,
    rivals: usize,
}

impl Waiting {
    /// Counts stored rows that it has not met before.
    pub(super) fn meet(&mut self, labels: &Labels, stored: Voters<'_>) {
        if stored.squared < self.squared {
            (self.squared, self.friends, self.rivals) = (stored.squared, 0, 0);
        }
        if stored.squared == self.squared {
            match labels.codes[stored.rows[0]] == labels.codes[self.row] {
                true => self.friends += stored.votes,
                false => self.rivals += stored.votes,
            }
        }
    }

    pub(super) fn is_misclassified(&self) -> bool {
        self.rivals >= self.friends
    }
}

/// The kept rows that are not `stored`, ascending, once they have met those that are.
pub(super) fn outside(remaining: &Remaining<'_>, stored: &[bool]) -> Result<Vec<Waiting>> {
    let alone = |row| Waiting {
        row,
        squared: f64::INFINITY,
        friends: 0,
        rivals: 0,
    };
    let rows = remaining.kept_where(|row| !stored[row]);
    let mut waiting: Vec<Waiting> = rows.into_iter().map(alone).collect();
    let store = remaining.kept_where(|row| stored[row]);
    meet_all(&mut waiting, remaining.poll(&store, 1), remaining.labels)?;
    Ok(waiting)
}

/// Has each of the ascending rows meet its nearest candidates of `poll`.
pub(super) fn meet_all(waiting: &mut [Waiting], poll: Poll<'_>, labels: &Labels) -> Result<()> {
    let queries: Vec<usize> = waiting.iter().map(|waiting| waiting.row).collect();
    poll.run(&queries, &mut |rows, nearest| {
        // Copies have met the same stored rows, so one tally serves them all.
        let place = |row: usize| queries.partition_point(|&other| other < row);
        let mut first = waiting[place(rows[0])];
        nearest
            .iter()
            .for_each(|&stored| first.meet(labels, stored));
        for &row in rows {
            waiting[place(row)] = Waiting { row, ..first };
        }
    })
}
