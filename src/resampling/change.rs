//! Class sizes before and after, and the correction that follows from them.

use std::fmt;

use super::input::Labels;
use crate::base::error::name;
use crate::base::table;
use crate::prevalence::{ClassCounts, PriorShift};
use crate::{Error, Label, Result};

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Change<L: Label> {
    pub(super) before: ClassCounts<L>,
    pub(super) after: ClassCounts<L>,
    pub(super) correction: PriorShift<L>,
    pub(super) exact: bool,
}

impl<L: Label> Change<L> {
    /// The change to the sizes `after`. It refuses to empty a class.
    pub(super) fn new(labels: &Labels<L>, after: Vec<usize>, exact: bool) -> Result<Self> {
        if let Some(class) = after.iter().position(|&size| size == 0) {
            return Err(Error::ClassEmptied {
                class: labels.name(class),
                remedy: "a sampler must keep at least one row of every class",
            });
        }
        let counts = |sizes| ClassCounts::from_sorted(labels.classes.clone(), sizes);
        Self::between(counts(labels.counts.clone())?, counts(after)?, exact)
    }

    /// This change and then `next`, which starts from the sizes that this one leaves.
    pub(super) fn then(self, next: Self) -> Result<Self> {
        Self::between(self.before, next.after, self.exact && next.exact)
    }

    fn between(before: ClassCounts<L>, after: ClassCounts<L>, exact: bool) -> Result<Self> {
        let sizes = before.counts().iter().zip(after.counts());
        let factors = sizes.map(|(&before, &after)| before as f64 / after as f64);
        Ok(Self {
            correction: PriorShift::from_sorted(before.classes().to_vec(), factors.collect())?,
            before,
            after,
            exact,
        })
    }

    /// The change to rows that have the classes of `sources`.
    pub(super) fn to_sources(
        labels: &Labels<L>,
        sources: impl Iterator<Item = usize>,
        exact: bool,
    ) -> Result<Self> {
        let mut after = vec![0; labels.classes.len()];
        sources.for_each(|row| after[labels.class_of(row)] += 1);
        Self::new(labels, after, exact)
    }
}

impl<L: Label> fmt::Display for Change<L> {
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
