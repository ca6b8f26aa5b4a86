//! The options that the synthetic oversamplers share, and the checks that they need.

use super::blend::Blend;
use super::{Growth, Growths};
use crate::base::parallel;
use crate::neighbors::{Distances, Inliers, InputRows, Search, TieOrder};
use crate::resampling::input::SamplerInput;
use crate::resampling::limits;
use crate::resampling::plan::Plan;
use crate::{Error, Result};

/// Lists of columns are ascending and without repeats.
#[derive(Debug, Clone, PartialEq)]
pub(in crate::resampling) struct GrowthOptions {
    pub(in crate::resampling) neighbors: usize,
    pub(in crate::resampling) shrink_neighbors: bool,
    /// The search as the user set it. A plan reads [`SamplerInput::search`] instead.
    pub(in crate::resampling) search: Search,
    pub(in crate::resampling) integer: Vec<usize>,
    /// The categorical columns that are declared to the sampler itself, and not to its search.
    pub(in crate::resampling) categorical: Vec<usize>,
}

const INTEGER: &str = "integer_columns";

impl GrowthOptions {
    pub(in crate::resampling) fn new() -> Self {
        Self {
            neighbors: 5,
            shrink_neighbors: false,
            search: Search::new(),
            integer: Vec::new(),
            categorical: Vec::new(),
        }
    }

    /// Each class that must grow to reach `sizes`, with its number of new rows, in order of the
    /// classes' first rows. It checks the integer columns.
    pub(in crate::resampling) fn needs(
        &self,
        input: &SamplerInput<'_>,
        sizes: &[usize],
    ) -> Result<Vec<(usize, usize)>> {
        self.check_integers(input.x)?;
        let classes = input.labels.by_first_row().into_iter();
        let needs = classes.map(|class| (class, sizes[class] - input.counts()[class]));
        Ok(needs.filter(|&(_, count)| count > 0).collect())
    }

    /// As [`needs`](Self::needs), for a sampler that searches. It also checks the values, and that
    /// each class that grows is large enough.
    pub(in crate::resampling) fn needs_with_neighbors(
        &self,
        input: &SamplerInput<'_>,
        sizes: &[usize],
    ) -> Result<Vec<(usize, usize)>> {
        input.check()?;
        let needs = self.needs(input, sizes)?;
        limits::neighbors("neighbors", self.neighbors, 1, input.x.nrows())?;
        match needs
            .iter()
            .find(|need| input.counts()[need.0] <= self.neighbors)
        {
            Some(&(class, _)) if !self.shrink_neighbors => Err(Error::ClassTooSmall {
                class: input.name(class),
                size: input.counts()[class],
                argument: "neighbors",
                value: self.neighbors,
                remedy: "a class needs more rows than neighbours, so lower `neighbors`, set \
                         `shrink_neighbors(true)`, or leave the class out of the target",
            }),
            _ => Ok(needs),
        }
    }

    /// The neighbours to use among this many rows: 0 for a single row.
    pub(in crate::resampling) fn neighbors_among(&self, rows: usize) -> usize {
        self.neighbors.min(rows - 1)
    }

    /// Steps toward the nearest of the ascending `members`, which include the bases. Only the bases
    /// are searched. With one member the new rows are duplicates of it.
    pub(in crate::resampling) fn toward_nearest(
        &self,
        growth: Growth,
        members: &[usize],
        distances: &Distances<'_>,
        input: &SamplerInput<'_>,
    ) -> Result<Growth> {
        let k = self.neighbors_among(members.len());
        if k == 0 {
            return Ok(growth);
        }
        let found =
            distances.nearest(growth.bases(), members, k, TieOrder::ByRow, input.report())?;
        Ok(growth.toward(found.into_parts().0.into_raw_vec_and_offset().0, k))
    }

    /// The plan of `growths` that bring the classes to `sizes`, among columns with these `inliers`.
    pub(in crate::resampling) fn plan(
        &self,
        input: &SamplerInput<'_>,
        growths: Vec<Growth>,
        sizes: &[usize],
        inliers: &[Inliers],
    ) -> Plan {
        let (categorical, keep_length) = (input.search.categorical(), input.search.keeps_length());
        let mut integer = sorted(&[&self.integer[..], &input.integer_columns()].concat());
        integer.retain(|column| categorical.binary_search(column).is_err());
        let blend = Blend {
            integer,
            categorical: categorical.to_vec(),
            // Replacing a value by a parent's would change the length.
            inliers: if keep_length { &[] } else { inliers }.to_vec(),
            allows_missing: input.search.allows_missing(),
            keep_length,
        };
        Plan::grown(input.labels, Growths::new(growths, blend), sizes)
    }

    /// The search, with the categorical columns that are declared to the sampler too.
    pub(in crate::resampling) fn stated_search(&self) -> Search {
        self.search.clone().and_categorical(&self.categorical)
    }

    /// Checks that the integer columns exist, are not declared categorical, and hold whole numbers.
    fn check_integers(&self, x: InputRows<'_>) -> Result<()> {
        let stated = self.stated_search();
        let is_categorical = |column: &&usize| stated.categorical().binary_search(column).is_ok();
        if let Some(both) = self.integer.iter().find(is_categorical) {
            let expected = "a column that is not also declared categorical";
            return Err(Error::parameter(INTEGER, both, expected));
        }
        check_whole(x, &self.integer)
    }
}

pub(in crate::resampling) fn sorted(columns: &[usize]) -> Vec<usize> {
    let mut columns = columns.to_vec();
    columns.sort_unstable();
    columns.dedup();
    columns
}

fn check_whole(x: InputRows<'_>, columns: &[usize]) -> Result<()> {
    let Some(&last) = columns.last() else {
        return Ok(());
    };
    if last >= x.ncols() {
        let expected = format!("a column index below {}", x.ncols());
        return Err(Error::parameter(INTEGER, last, expected));
    }
    let size = parallel::rows_per_chunk(columns.len()).max(64);
    let checked = parallel::try_map_ranges(x.nrows(), size, |rows| {
        for row in rows {
            // A sparse row may store far fewer columns than are declared.
            let suspects = match x.sparse_layout() {
                Some((starts, stored)) => &stored[starts[row]..starts[row + 1]],
                None => columns,
            };
            for &column in suspects {
                let value = x.value(row, column);
                // NaN passes, because the search checks for missing values.
                if value.fract().abs() > 0.0 && columns.binary_search(&column).is_ok() {
                    return Err(Error::InvalidValue {
                        argument: "x",
                        row,
                        column: Some(column),
                        value,
                        expected: "a whole number, as the column is declared integer",
                    });
                }
            }
        }
        Ok(())
    });
    checked.map(drop)
}
