//! The saved form of a model.
//!
//! Every number is exact: a level is found by equality, and a threshold may lie on a tied score.

use serde::{Deserialize, Serialize};

use super::dense::{self, Dense};
use super::encoding::Encoding;
use super::scaling::{self, OUTWARDS, Scaling};
use super::sparse;
use crate::base::input;
use crate::base::stored::{Exact, versioned};
use crate::{Error, Result};

versioned! {
    #[versions(1..=2)]
    pub(super) struct LogisticModel {
        columns: Vec<Column>,
        /// For each output: the intercept, each numeric column with its groups of outliers, then
        /// each column's levels and missing-value indicator.
        coefficients: Vec<Vec<Exact>>,
        /// The lower and upper tail of each numeric column. Version 1 has none, and its columns are
        /// unbounded.
        #[versions(2..)]
        tails: Vec<[Tail; 2]>,
        /// In place of the columns and their tails, for a model of sparse rows.
        #[versions(2..)]
        sparse: Option<Sparse>,
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Sparse {
    ncols: usize,
    columns: Vec<usize>,
    units: Vec<Exact>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Column {
    values: Values,
    gaps: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Values {
    Constant,
    Numbers { mean: Exact, deviation: Exact },
    Levels(Vec<Exact>),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Tail {
    bound: Exact,
    groups: Vec<[Exact; 2]>,
}

impl From<super::LogisticModel> for LogisticModel {
    fn from(model: super::LogisticModel) -> Self {
        let exact = |values: &[f64]| values.iter().copied().map(Exact).collect();
        let mut tails = Vec::new();
        let column = |column: &dense::ColumnEncoding| Column {
            gaps: column.has_missing,
            values: match &column.values {
                dense::ColumnValues::Constant => Values::Constant,
                dense::ColumnValues::Levels(levels) => Values::Levels(exact(levels)),
                dense::ColumnValues::Numbers(scaling) => {
                    tails.push(scaling.tails.each_ref().map(Tail::save));
                    Values::Numbers {
                        mean: Exact(scaling.mean),
                        deviation: Exact(scaling.deviation),
                    }
                }
            },
        };
        let outputs = model.coefficients.chunks_exact(model.encoding.width());
        let (columns, sparse) = match &model.encoding {
            Encoding::Dense(dense) => (dense.columns.iter().map(column).collect(), None),
            Encoding::Sparse(sparse) => {
                let sparse = Sparse {
                    ncols: sparse.ncols,
                    columns: sparse.columns.clone(),
                    units: exact(&sparse.units),
                };
                (Vec::new(), Some(sparse))
            }
        };
        Self {
            version: 2,
            columns,
            sparse: Some(sparse),
            coefficients: outputs.map(exact).collect(),
            tails: Some(tails),
        }
    }
}

impl TryFrom<LogisticModel> for super::LogisticModel {
    type Error = Error;

    fn try_from(stored: LogisticModel) -> Result<Self> {
        let encoding = match stored.sparse.flatten() {
            Some(sparse) => Encoding::Sparse(load_sparse(sparse, stored.columns.len())?),
            None => Encoding::Dense(load_dense(&stored.columns, stored.tails)?),
        };
        if matches!(stored.coefficients.len(), 0 | 2) {
            let expected = "one list for two classes, or one for each of three or more";
            return Err(Error::parameter(
                "coefficients",
                format_args!("{} lists", stored.coefficients.len()),
                expected,
            ));
        }
        let mut coefficients = Vec::new();
        for output in &stored.coefficients {
            if output.len() != encoding.width() {
                return Err(Error::ColumnMismatch {
                    argument: "coefficients",
                    found: output.len(),
                    expected: encoding.width(),
                    unit: "intercept, numeric column, feature of its outliers, level and missing-value indicator",
                });
            }
            for coefficient in output {
                coefficients.push(input::finite("coefficients", coefficient.0)?);
            }
        }
        Ok(Self::new(encoding, coefficients))
    }
}

fn load_dense(columns: &[Column], tails: Option<Vec<[Tail; 2]>>) -> Result<Dense> {
    input::at_least("columns", columns.len(), 1)?;
    let is_numeric = |column: &&Column| matches!(column.values, Values::Numbers { .. });
    let numeric = columns.iter().filter(is_numeric).count();
    if let Some(tails) = tails.as_ref().filter(|tails| tails.len() != numeric) {
        return Err(Error::ColumnMismatch {
            argument: "tails",
            found: tails.len(),
            expected: numeric,
            unit: "numeric column",
        });
    }
    let mut tails = tails.into_iter().flatten();
    let load = |column: &Column| {
        let values = match &column.values {
            Values::Constant => dense::ColumnValues::Constant,
            Values::Levels(levels) => dense::ColumnValues::Levels(load_levels(levels)?),
            Values::Numbers { mean, deviation } => {
                let mean = input::finite("mean", mean.0)?;
                let [low, high] = (tails.next()).unwrap_or_else(|| OUTWARDS.map(Tail::unbounded));
                dense::ColumnValues::Numbers(Scaling {
                    mean,
                    deviation: input::positive("deviation", deviation.0)?,
                    tails: [low.load(mean, OUTWARDS[0])?, high.load(mean, OUTWARDS[1])?],
                })
            }
        };
        let has_missing = column.gaps;
        Ok(dense::ColumnEncoding {
            values,
            has_missing,
        })
    };
    Dense::new(columns.iter().map(load).collect::<Result<_>>()?)
}

fn load_sparse(stored: Sparse, dense_columns: usize) -> Result<sparse::Sparse> {
    let Sparse {
        ncols,
        columns,
        units,
    } = stored;
    input::same_length(("units", units.len()), ("columns", columns.len()))?;
    if dense_columns > 0 || !columns.is_sorted_by(|a, b| a < b) || columns.last() >= Some(&ncols) {
        let len = columns.len();
        let found = format_args!("a list of {len} columns");
        let expected = "ascending columns below `ncols`, and no dense ones beside them";
        return Err(Error::parameter("sparse", found, expected));
    }
    let units = units.iter().map(|unit| input::positive("units", unit.0));
    Ok(sparse::Sparse {
        ncols,
        columns,
        units: units.collect::<Result<_>>()?,
    })
}

fn load_levels(levels: &[Exact]) -> Result<Vec<f64>> {
    let levels: Vec<f64> = levels.iter().map(|level| level.0).collect();
    // No cell is read as −0, so such a level would never be found.
    let is_code = |l: &f64| l.is_finite() && l.to_bits() != (-0.0_f64).to_bits();
    if levels.iter().all(is_code) && levels.is_sorted_by(|a, b| a < b) {
        return Ok(levels);
    }
    Err(Error::parameter(
        "levels",
        format_args!("a list of {}", levels.len()),
        "distinct finite numbers in ascending order",
    ))
}

impl Tail {
    fn unbounded(outwards: f64) -> Self {
        Self {
            bound: Exact(outwards * f64::MAX),
            groups: Vec::new(),
        }
    }

    fn save(tail: &scaling::Tail) -> Self {
        Self {
            bound: Exact(tail.bound),
            groups: tail.groups.iter().map(|ends| ends.map(Exact)).collect(),
        }
    }

    fn load(self, mean: f64, outwards: f64) -> Result<scaling::Tail> {
        let mut last = mean;
        let mut next = |Exact(value)| {
            if value.is_finite() && outwards * value >= outwards * last {
                last = value;
                return Ok(value);
            }
            let expected = "finite numbers that go outwards from the column's mean";
            Err(Error::parameter("tails", value, expected))
        };
        let bound = next(self.bound)?;
        let group = |[near, far]: [Exact; 2]| Ok([next(near)?, next(far)?]);
        let groups = self.groups.into_iter().map(group).collect::<Result<_>>()?;
        Ok(scaling::Tail { bound, groups })
    }
}
