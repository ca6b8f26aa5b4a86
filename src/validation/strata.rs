//! The rows of each class, ready to be assigned to parts.

use ndarray::ArrayView1;

use super::split::TRAIN_ONLY;
use crate::base::error::name;
use crate::base::label::Encoded;
use crate::base::memory;
use crate::base::order;
use crate::base::seed::Stream;
use crate::{Error, Label, Result};

/// The rows of each class that can be both trained and tested on.
#[derive(Debug)]
pub(super) struct Strata {
    /// In order of first row, so that the classes' names do not matter.
    classes: Vec<Vec<usize>>,
    rows: usize,
}

impl Strata {
    /// The rows will be divided into `parts` parts, which an error calls `argument`.
    pub(super) fn new<L: Label>(
        labels: ArrayView1<'_, L>,
        (argument, parts): (&'static str, usize),
        train_on_singletons: bool,
    ) -> Result<Self> {
        let encoded = Encoded::new("labels", labels)?;
        let singleton = encoded.counts.iter().position(|&count| count == 1);
        if let Some(class) = singleton.filter(|_| !train_on_singletons) {
            return Err(Error::ClassTooSmall {
                class: name(&encoded.classes[class]),
                size: 1,
                argument,
                value: parts,
                remedy: "one row cannot be both trained and tested on, so drop the class or keep \
                         it in training with `train_on_singletons(true)`",
            });
        }
        let mut classes = encoded.rows_by_class();
        classes.retain(|rows| rows.len() > 1);
        order::by_key(&mut classes, |rows| rows[0] as u64);
        let strata = Self {
            classes,
            rows: labels.len(),
        };
        check_enough("labels", strata.sizes().sum(), "rows", parts)?;
        Ok(strata)
    }

    pub(super) fn sizes(&self) -> impl Iterator<Item = usize> + Clone {
        self.classes.iter().map(Vec::len)
    }

    /// The part of every row. `quotas` lists, for one class after another, the part of each of its
    /// rows; they are shuffled within the class if there is a seed.
    pub(super) fn assign(
        &self,
        mut quotas: impl FnMut(usize, &mut [u32]),
        seed: Option<u64>,
    ) -> Result<Vec<u32>> {
        let mut parts = memory::filled("the split", self.rows, TRAIN_ONLY)?;
        for (class, rows) in self.classes.iter().enumerate() {
            let mut assigned = memory::filled("the split", rows.len(), 0)?;
            quotas(class, &mut assigned);
            if let Some(seed) = seed {
                Stream::new(seed, &[rows[0]]).shuffle(&mut assigned);
            }
            for (&row, part) in rows.iter().zip(assigned) {
                parts[row] = part;
            }
        }
        Ok(parts)
    }
}

/// Checks that there are enough rows or groups to leave no part empty.
pub(super) fn check_enough(
    argument: &'static str,
    found: usize,
    unit: &str,
    parts: usize,
) -> Result<()> {
    if found >= parts {
        return Ok(());
    }
    Err(Error::parameter(
        argument,
        format_args!("a list with {found} {unit} that can be tested"),
        format!("at least {parts}, one for each part"),
    ))
}
