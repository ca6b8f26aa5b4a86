//! The checks of a search's options and input.

use super::encoding::MISSING_CODE;
use super::{InputRows, Metric, Search};
use crate::base::parallel;
use crate::{Error, Result};

const FINITE: &str = "a finite number";
const FINITE_OR_ALLOWED: &str = "a finite number (impute or drop missing values first, or set `allow_missing(true)` \
                   on the `Search`, with `categorical_columns` for category codes)";
const CODE: &str = "a whole-number category code, as the column is declared categorical";

impl Search {
    /// Returns an error for options that do not fit `x`, or for the first value that cannot be measured.
    pub(crate) fn check(&self, x: InputRows<'_>) -> Result<()> {
        self.check_options(x)?;
        if let Some((starts, columns)) = x.sparse_layout() {
            if x.are_finite(0..x.nrows()) {
                return Ok(());
            }
            let values = x.stored()?;
            return values
                .iter()
                .position(|value| !value.is_finite())
                .map_or(Ok(()), |at| {
                    let row = starts.partition_point(|&start| start <= at) - 1;
                    Err(invalid(row, columns[at], values[at], FINITE))
                });
        }
        let checked =
            parallel::try_map_ranges(x.nrows(), parallel::rows_per_chunk(x.ncols()), |rows| {
                if self.categorical.is_empty() && x.are_finite(rows.clone()) {
                    return Ok(());
                }
                let mut values = vec![0.0; x.ncols()];
                rows.into_iter().try_for_each(|row| {
                    x.read(row, &mut values);
                    self.check_row(row, &values)
                })
            });
        checked.map(drop)
    }

    fn check_options(&self, x: InputRows<'_>) -> Result<()> {
        let conflict = match (x.sparse_layout(), self.metric) {
            (Some(_), _) => Some("its default, as sparse rows hold only numbers"),
            (_, Metric::Cosine) => Some("its default, as cosine distance needs plain numbers"),
            _ => None,
        };
        match (conflict, self.categorical.last()) {
            (Some(expected), Some(_)) => Err(Error::parameter(
                "categorical_columns",
                &self.categorical,
                expected,
            )),
            (Some(expected), None) if self.allows_missing() => {
                Err(Error::parameter("allow_missing", true, expected))
            }
            (None, Some(&last)) if last >= x.ncols() => {
                let expected = format!("a column index below {}", x.ncols());
                Err(Error::parameter("categorical_columns", last, expected))
            }
            _ => Ok(()),
        }
    }

    fn check_row(&self, row: usize, values: &[f64]) -> Result<()> {
        let is_invalid =
            |value: &f64| value.is_infinite() | (value.is_nan() & !self.allows_missing());
        if let Some(column) = values.iter().position(is_invalid) {
            let may_be_missing = values[column].is_nan() && self.metric == Metric::Euclidean;
            return Err(invalid(
                row,
                column,
                values[column],
                if may_be_missing {
                    FINITE_OR_ALLOWED
                } else {
                    FINITE
                },
            ));
        }
        if self.any_codes {
            return Ok(());
        }
        for &column in &self.categorical {
            let code = values[column];
            if !code.is_nan() && code.fract() != 0.0 {
                return Err(invalid(row, column, code, CODE));
            }
            if self.allows_missing() && code == MISSING_CODE {
                return Err(invalid(
                    row,
                    column,
                    code,
                    "another code, as this one stands for a missing value",
                ));
            }
        }
        Ok(())
    }
}

fn invalid(row: usize, column: usize, value: f64, expected: &'static str) -> Error {
    Error::InvalidValue {
        argument: "x",
        row,
        column: Some(column),
        value,
        expected,
    }
}
