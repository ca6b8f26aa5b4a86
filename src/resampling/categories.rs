//! Whether the stages of a chain agree about the categorical columns.

use crate::neighbors::Search;
use crate::{Error, Result};

/// What each stage that computes with the features takes to be categorical.
///
/// Other crates cannot name it, so their samplers cannot override the method that takes it.
#[derive(Debug)]
pub(super) struct Categories {
    columns: usize,
    /// `None` stands for every column.
    stages: Vec<Option<Vec<usize>>>,
    /// Whether a [`Search`] declares some. Only then must the stages agree.
    binding: bool,
}

impl Categories {
    /// Checks the stages that `declare` adds, for rows of this many `columns`.
    pub(super) fn check(columns: usize, declare: &dyn Fn(&mut Self)) -> Result<()> {
        let mut all = Self {
            columns,
            stages: Vec::new(),
            binding: false,
        };
        declare(&mut all);
        match all.stages.windows(2).find(|pair| pair[0] != pair[1]) {
            Some([earlier, later]) if all.binding => {
                let [earlier, later] = [earlier, later].map(|stage| match stage {
                    Some(columns) => format!("{columns:?}"),
                    None => "every column".to_owned(),
                });
                let expected = format!(
                    "{earlier}, as in the stage before it: give every sampler of a chain the same \
                     categorical columns"
                );
                Err(Error::parameter(
                    "categorical_columns",
                    format_args!("{later}"),
                    expected,
                ))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn of_search(&mut self, search: &Search) {
        self.binding |= !search.categorical().is_empty();
        self.of_sampler(search.categorical());
    }

    pub(super) fn of_sampler(&mut self, columns: &[usize]) {
        let is_all = columns.iter().copied().eq(0..self.columns);
        self.stages.push((!is_all).then(|| columns.to_vec()));
    }

    pub(super) fn every_column(&mut self) {
        self.stages.push(None);
    }
}
