//! The columns that are not continuous.

use crate::base::input::Matrix;
use crate::base::parallel;
use crate::{Error, Float, Result};

/// Column indices, each list ascending and without repeats.
#[derive(Debug, Clone, Default, PartialEq)]
pub(in crate::resampling) struct Columns {
    pub(in crate::resampling) integer: Vec<usize>,
    pub(in crate::resampling) categorical: Vec<usize>,
}

const INTEGER: &str = "integer_columns";
const CATEGORICAL: &str = "categorical_columns";

impl Columns {
    pub(in crate::resampling) fn set_integer(&mut self, columns: &[usize]) {
        self.integer = sorted(columns);
    }

    pub(in crate::resampling) fn set_categorical(&mut self, columns: &[usize]) {
        self.categorical = sorted(columns);
    }

    pub(in crate::resampling) fn is_categorical(&self, column: usize) -> bool {
        self.categorical.binary_search(&column).is_ok()
    }

    /// Checks that the columns exist, have one kind each, and hold whole numbers.
    pub(in crate::resampling) fn check<F: Float>(&self, x: &Matrix<'_, F>) -> Result<()> {
        if let Some(both) = self.integer.iter().find(|&&c| self.is_categorical(c)) {
            let expected = "a column that is not also declared categorical";
            return Err(Error::parameter(INTEGER, both, expected));
        }
        let expected = "a whole number, as the column is declared integer";
        check_whole(x, INTEGER, &self.integer, expected)?;
        let expected = "a whole-number category code, as the column is declared categorical";
        check_whole(x, CATEGORICAL, &self.categorical, expected)
    }
}

fn sorted(columns: &[usize]) -> Vec<usize> {
    let mut columns = columns.to_vec();
    columns.sort_unstable();
    columns.dedup();
    columns
}

fn check_whole<F: Float>(
    x: &Matrix<'_, F>,
    argument: &'static str,
    columns: &[usize],
    expected: &'static str,
) -> Result<()> {
    let Some(&last) = columns.last() else {
        return Ok(());
    };
    if last >= x.ncols() {
        let expected = format!("a column index below {}", x.ncols());
        return Err(Error::parameter(argument, last, expected));
    }
    let size = parallel::rows_per_chunk(columns.len());
    let checked = parallel::try_map_ranges(x.nrows(), size, |rows| {
        for row in rows {
            for &column in columns {
                let value = x.row(row)[column].to_f64();
                if value.fract() != 0.0 {
                    return Err(Error::InvalidValue {
                        argument: "x",
                        row,
                        column: Some(column),
                        value,
                        expected,
                    });
                }
            }
        }
        Ok(())
    });
    checked.map(drop)
}
