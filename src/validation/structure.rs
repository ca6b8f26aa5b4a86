//! How rows depend on each other: by group, or in time.

use std::fmt;
use std::sync::Arc;

use ndarray::ArrayView1;

use crate::base::{memory, order};
use crate::{Error, Result};

/// Times are pooled into at most this many periods, since the rows of one second are no more
/// independent than those of one day.
const MOST_PERIODS: usize = 60;

/// The group or the time of every row of the input.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Structure {
    /// Numbered by first row.
    Groups(Arc<[u32]>),
    Times(Arc<[i64]>),
}

impl Structure {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Groups(groups) => groups.len(),
            Self::Times(times) => times.len(),
        }
    }

    /// For each of `rows`, its group or else its period. Periods are numbered in the order of time.
    pub(crate) fn units(&self, rows: &[usize]) -> Vec<u32> {
        let times = match self {
            Self::Groups(groups) => return rows.iter().map(|&row| groups[row]).collect(),
            Self::Times(times) => times,
        };
        let mut sorted = Vec::from_iter(
            rows.iter()
                .zip(0..)
                .map(|(&row, at)| (times[row].abs_diff(i64::MIN), at)),
        );
        order::sort_keys(&mut sorted);
        let (mut periods, mut before) = (vec![0; rows.len()], 0);
        for tied in sorted.chunk_by(|a, b| a.0 == b.0) {
            let period = (before as f64 / rows.len() as f64 * MOST_PERIODS as f64) as u32;
            tied.iter().for_each(|&(_, at)| periods[at] = period);
            before += tied.len();
        }
        periods
    }
}

/// Leaves out the rows.
impl fmt::Debug for Structure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if matches!(self, Self::Groups(_)) {
            "Groups"
        } else {
            "Times"
        })
    }
}

pub(crate) fn read_times<T: Copy + TryInto<i64>>(given: ArrayView1<'_, T>) -> Result<Vec<i64>> {
    let mut times = memory::with_capacity("a copy of the input", given.len())?;
    for (row, &time) in given.iter().enumerate() {
        times.push(time.try_into().map_err(|_| {
            let found = format_args!("out of range at row {row}");
            Error::parameter("times", found, "integers that fit i64")
        })?);
    }
    Ok(times)
}
