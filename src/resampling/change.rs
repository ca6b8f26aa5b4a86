//! Class sizes before and after, and the correction that follows from them.

use std::fmt;

use ndarray::ArrayView1;

use super::labels::GroupedLabels;
use super::plan::Plan;
use crate::base::error::name;
use crate::base::table;
use crate::prevalence::{ClassCounts, PriorShift};
use crate::{Error, Label, Result};

#[derive(Debug, Clone, PartialEq)]
pub(super) struct SizeChange<L: Label> {
    pub(super) before: ClassCounts<L>,
    pub(super) after: ClassCounts<L>,
    pub(super) correction: PriorShift<L>,
    pub(super) exact: bool,
}

impl<L: Label> SizeChange<L> {
    /// The change between these sizes of the sorted `classes`. It is an error if a class has no
    /// rows `after`.
    pub(super) fn new(
        classes: &[L],
        before: Vec<usize>,
        after: Vec<usize>,
        exact: bool,
    ) -> Result<Self> {
        if let Some(class) = after.iter().position(|&size| size == 0) {
            return Err(Error::ClassEmptied {
                class: name(&classes[class]),
                remedy: "a sampler must keep at least one row of every class",
            });
        }
        let factors = factors(&before, &after);
        Ok(Self {
            before: ClassCounts::from_sorted(classes.to_vec(), before)?,
            after: ClassCounts::from_sorted(classes.to_vec(), after)?,
            correction: PriorShift::from_sorted(classes.to_vec(), factors)?,
            exact,
        })
    }

    /// Makes a plan for the labels `y`, and frees their class codes before the result is allocated.
    pub(super) fn planned(
        y: ArrayView1<'_, L>,
        plan: impl FnOnce(&[L], &GroupedLabels) -> Result<Plan>,
    ) -> Result<(Plan, Self)> {
        let (classes, labels) = GroupedLabels::encode(y)?;
        let plan = plan(&classes, &labels)?;
        let change = Self::new(&classes, labels.counts, plan.sizes.clone(), plan.exact)?;
        Ok((plan, change))
    }

    /// This change and then `next`, which starts from the sizes after this change.
    pub(super) fn then(&self, next: &Self) -> Result<Self> {
        let (before, after) = (self.before.counts().to_vec(), next.after.counts().to_vec());
        Self::new(
            self.before.classes(),
            before,
            after,
            self.exact && next.exact,
        )
    }
}

fn factors(before: &[usize], after: &[usize]) -> Vec<f64> {
    let sizes = before.iter().zip(after);
    sizes
        .map(|(&before, &after)| before as f64 / after as f64)
        .collect()
}

impl<L: Label> fmt::Display for SizeChange<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line =
            |name, before: usize, after: usize| vec![name, before.to_string(), after.to_string()];
        let mut rows = vec![["class", "before", "after"].map(String::from).to_vec()];
        for ((class, before), &after) in self.before.iter().zip(self.after.counts()) {
            rows.push(line(name(class), before, after));
        }
        rows.push(line(
            "total".into(),
            self.before.total(),
            self.after.total(),
        ));
        table::write(f, &rows)?;
        let kind = if self.exact { "exact" } else { "approximate" };
        write!(f, "\nthe correction is {kind}")
    }
}
