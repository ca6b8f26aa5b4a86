//! The store of rows by which condensing and one-sided selection classify the others.

use super::remaining::Remaining;
use crate::base::input;
use crate::neighbors::{Poll, Voters};
use crate::resampling::labels::GroupedLabels;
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

/// A row outside the store, with the votes of the nearest stored rows seen so far. Friends are of
/// its class, and enemies of another.
#[derive(Clone, Copy)]
pub(super) struct Unstored {
    pub(super) row: usize,
    squared: f64,
    friends: usize,
    enemies: usize,
}

impl Unstored {
    /// Counts stored rows that this row has not been compared with before.
    pub(super) fn count(&mut self, labels: &GroupedLabels, stored: Voters<'_>) {
        if stored.squared < self.squared {
            (self.squared, self.friends, self.enemies) = (stored.squared, 0, 0);
        }
        if stored.squared == self.squared {
            match labels.codes[stored.rows[0]] == labels.codes[self.row] {
                true => self.friends += stored.votes,
                false => self.enemies += stored.votes,
            }
        }
    }

    pub(super) fn is_misclassified(&self) -> bool {
        self.enemies >= self.friends
    }
}

/// The kept rows that are not `stored`, ascending, each with the votes of its nearest stored rows.
pub(super) fn outside(remaining: &Remaining<'_>, stored: &[bool]) -> Result<Vec<Unstored>> {
    let alone = |row| Unstored {
        row,
        squared: f64::INFINITY,
        friends: 0,
        enemies: 0,
    };
    let rows = remaining.kept_where(|row| !stored[row]);
    let mut unstored: Vec<Unstored> = rows.into_iter().map(alone).collect();
    let store = remaining.kept_where(|row| stored[row]);
    count_nearest(&mut unstored, remaining.poll(&store, 1), remaining.labels)?;
    Ok(unstored)
}

/// Gives each of the ascending rows the votes of its nearest candidates in `poll`.
pub(super) fn count_nearest(
    unstored: &mut [Unstored],
    poll: Poll<'_>,
    labels: &GroupedLabels,
) -> Result<()> {
    let queries: Vec<usize> = unstored.iter().map(|unstored| unstored.row).collect();
    poll.run(&queries, &mut |rows, nearest| {
        // Duplicate rows have seen the same stored rows, so one tally serves them all.
        let place = |row: usize| queries.partition_point(|&other| other < row);
        let mut first = unstored[place(rows[0])];
        nearest
            .iter()
            .for_each(|&stored| first.count(labels, stored));
        for &row in rows {
            unstored[place(row)] = Unstored { row, ..first };
        }
    })
}
