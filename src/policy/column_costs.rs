//! Costs that grow with a column, such as an amount.

use ndarray::Array1;

use crate::base::error::name;
use crate::base::weights::Weights;
use crate::cost::{BinaryCosts, FalseNegative, FalsePositive, MAX_COST, RowCosts};
use crate::data::{Features, Schema};
use crate::learners::rows::{self, AnyRows};
use crate::{Error, Float, Result};

/// A [`Rule`](super::Rule) with example-dependent costs: a fixed part, plus a part per unit of one
/// numeric column, such as an amount. A row is flagged if flagging it has no higher expected cost
/// than not flagging it, exactly as by [`RowCosts`].
///
/// ```
/// use counterweight::cost::{FalseNegative, FalsePositive};
/// use counterweight::data::{Row, Table};
/// use counterweight::pipeline::{ColumnCosts, Logistic, Pipeline};
///
/// // One loan in ten defaults, whatever its amount.
/// let loans = Table::builder().number("amount", (0..1000).map(|i| i * 7 % 997)).build()?;
/// let defaulted: Vec<bool> = (0..1000).map(|i| i % 10 == 0).collect();
///
/// // A needless review costs 20, and a default half the amount.
/// let costs = ColumnCosts::per_unit("amount", FalsePositive(0.0), FalseNegative(0.5))
///     .plus(FalsePositive(20.0), FalseNegative(0.0));
/// let fitted = Pipeline::new(Logistic::new()).fit_binary(&loans, &defaulted, &true, costs, 42)?;
/// assert!(fitted.flags(Row::new().with("amount", 900))?);
/// assert!(!fitted.flags(Row::new().with("amount", 100))?);
///
/// let cost = fitted.row_costs(&loans)?.realized_cost(&defaulted, &fitted.decide(&loans)?, &true)?;
/// assert!(cost.total() < cost.baseline());
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// For costs of any other form, give the probabilities to [`RowCosts`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Deserialize),
    serde(from = "stored::ColumnCosts")
)]
pub struct ColumnCosts {
    column: ColumnKey,
    /// Of a false positive, then of a false negative.
    per_unit: [f64; 2],
    fixed: [f64; 2],
}

/// A column's name or position.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ColumnKey {
    Name(&'static str),
    Position(usize),
}

impl From<&'static str> for ColumnKey {
    fn from(name: &'static str) -> Self {
        Self::Name(name)
    }
}

impl From<usize> for ColumnKey {
    fn from(position: usize) -> Self {
        Self::Position(position)
    }
}

impl ColumnCosts {
    /// Sets what each error costs per unit of `column`, which is a table column's name or any
    /// column's position. For a name that is known only at run time, look up its
    /// [position](Schema::position).
    ///
    /// Fitting and deciding check that the costs and the column's cells are at least 0. A missing
    /// value is an error, and an entry that a sparse row leaves out is 0.
    pub fn per_unit(
        column: impl Into<ColumnKey>,
        false_positive: FalsePositive,
        false_negative: FalseNegative,
    ) -> Self {
        Self {
            column: column.into(),
            per_unit: [false_positive.0, false_negative.0],
            fixed: [0.0; 2],
        }
    }

    /// Sets the fixed part of each error's cost.
    #[must_use]
    pub fn plus(mut self, false_positive: FalsePositive, false_negative: FalseNegative) -> Self {
        self.fixed = [false_positive.0, false_negative.0];
        self
    }

    /// Checks the costs and the column, and replaces the column's name by its position.
    pub(crate) fn resolved(self, schema: &Schema) -> Result<Self> {
        // Either part may be free, but not both.
        let is_free = |part: [f64; 2]| part == [0.0; 2];
        for ([fp, fn_], other) in [(self.per_unit, self.fixed), (self.fixed, self.per_unit)] {
            if !is_free([fp, fn_]) || is_free(other) {
                BinaryCosts::new(FalsePositive(fp), FalseNegative(fn_))?;
            }
        }
        let column = ColumnKey::Position(self.position(schema)?);
        Ok(Self { column, ..self })
    }

    fn position(&self, schema: &Schema) -> Result<usize> {
        let position = match self.column {
            ColumnKey::Name(name) => schema.position(name)?,
            ColumnKey::Position(position) => position,
        };
        if position < schema.ncols() && !schema.categorical_columns().contains(&position) {
            return Ok(position);
        }
        let expected = format!(
            "a column of numbers, at a position below {}",
            schema.ncols()
        );
        Err(Error::parameter(
            "column",
            format_args!("{}", column_name(schema, position)),
            expected,
        ))
    }

    /// The costs of the rows `x`.
    pub(crate) fn of_rows<F: Float>(&self, x: &Features<'_, F>) -> Result<ErrorCosts> {
        self.of_training(x, &Weights::UNIT)
    }

    /// As [`of_rows`](Self::of_rows). A row without weight is not read.
    pub(crate) fn of_training<F: Float>(
        &self,
        x: &Features<'_, F>,
        weights: &Weights<'_>,
    ) -> Result<ErrorCosts> {
        self.of_amounts(&*rows::erased(x), x.schema(), weights)
    }

    fn of_amounts(
        &self,
        x: &dyn AnyRows,
        schema: &Schema,
        weights: &Weights<'_>,
    ) -> Result<ErrorCosts> {
        let position = self.position(schema)?;
        let costs = |row| {
            let mut amount = [0.0];
            if weights.get(row) > 0.0 {
                x.copy(position, &[row], &mut amount);
            }
            let [amount] = amount;
            let costs = [0, 1].map(|error| self.fixed[error] + self.per_unit[error] * amount);
            if amount >= 0.0 && costs.iter().all(|&cost| cost <= MAX_COST) {
                return Ok(costs);
            }
            let found = match amount.is_nan() {
                true => "a missing value".to_owned(),
                false => format!("{amount:?}"),
            };
            let problem = format!(
                "has {found} in row {row}: the costs need a number from 0 up, which keeps them \
                 within 1e300"
            );
            let name = schema.names().nth(position);
            Err(Error::column(
                &name.map_or(position.to_string(), String::from),
                problem,
            ))
        };
        (0..x.nrows())
            .map(costs)
            .collect::<Result<_>>()
            .map(ErrorCosts)
    }

    pub(crate) fn describe(&self, schema: &Schema) -> String {
        let ([fp, fn_], [unit_fp, unit_fn]) = (self.fixed, self.per_unit);
        let column = column_name(schema, self.position(schema).unwrap_or_default());
        format!(
            "costs grow with column {column}: a false positive costs {fp:?} + {unit_fp:?} a \
             unit, and a false negative {fn_:?} + {unit_fn:?} a unit"
        )
    }
}

fn column_name(schema: &Schema, position: usize) -> String {
    schema
        .names()
        .nth(position)
        .map_or(position.to_string(), name)
}

/// For each row, the cost of a false positive and of a false negative.
#[derive(Debug)]
pub(crate) struct ErrorCosts(pub(crate) Vec<[f64; 2]>);

impl ErrorCosts {
    pub(crate) fn decide(&self, probabilities: &Array1<f64>) -> Array1<bool> {
        let each = self.0.iter().zip(probabilities);
        each.map(|(&costs, &p)| RowCosts::flags(costs, p)).collect()
    }

    pub(crate) fn mean(&self, weights: &Weights<'_>) -> Result<BinaryCosts> {
        let total = weights.total(self.0.len());
        let [fp, fn_] = [0, 1].map(|error| {
            let parts = (self.0.iter().zip(0..))
                .map(|(costs, row)| weights.get(row) / total * costs[error]);
            parts.sum::<f64>().min(MAX_COST)
        });
        BinaryCosts::new(FalsePositive(fp), FalseNegative(fn_)).map_err(|_| Error::Undefined {
            quantity: "the cheapest decision",
            class: None,
            cause: "no error costs anything on any row, so check the column of the costs",
        })
    }
}

/// These costs are only saved within a fitted pipeline, where the column is a position.
#[cfg(feature = "serde")]
mod stored {
    use super::ColumnKey;
    use crate::base::stored::{Exact, versioned};

    versioned! {
        #[versions(1..=1)]
        pub(crate) struct ColumnCosts {
            column: usize,
            per_unit: [Exact; 2],
            fixed: [Exact; 2],
        }
    }

    impl serde::Serialize for super::ColumnCosts {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let ColumnKey::Position(column) = self.column else {
                return Err(serde::ser::Error::custom(
                    "save the fitted pipeline, which knows the column",
                ));
            };
            let stored = ColumnCosts {
                version: 1,
                column,
                per_unit: self.per_unit.map(Exact),
                fixed: self.fixed.map(Exact),
            };
            stored.serialize(serializer)
        }
    }

    impl From<ColumnCosts> for super::ColumnCosts {
        fn from(stored: ColumnCosts) -> Self {
            Self {
                column: ColumnKey::Position(stored.column),
                per_unit: stored.per_unit.map(|cost| cost.0),
                fixed: stored.fixed.map(|cost| cost.0),
            }
        }
    }
}
