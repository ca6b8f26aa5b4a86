//! Serving two classes.

use ndarray::Array1;

use super::Fitted;
use crate::base::memory;
use crate::cost::{FalseNegative, FalsePositive, RowCosts};
use crate::data::{Features, Row};
use crate::pipeline::{Adaptive, Classifier, Rule, Transform};
use crate::prevalence::{Monitor, Status};
use crate::{Error, Float, Label, Result};

impl<L: Label, M, T> Fitted<L, M, T> {
    /// The probability that each row is positive.
    ///
    /// # Errors
    ///
    /// As for [`scores`](Self::scores).
    pub fn probabilities<'x, F: Float>(&self, x: impl Into<Features<'x, F>>) -> Result<Array1<f64>>
    where
        M: Classifier<F>,
        T: Transform<F>,
    {
        self.policy.probabilities(&self.scores(x)?)
    }

    /// Whether to flag each row.
    ///
    /// # Errors
    ///
    /// As for [`scores`](Self::scores), and if a cost depends on a cell that is missing or negative.
    pub fn decide<'x, F: Float>(&self, x: impl Into<Features<'x, F>>) -> Result<Array1<bool>>
    where
        M: Classifier<F>,
        T: Transform<F>,
    {
        self.schema.serve(x.into(), |x| self.decide_matched(&x))
    }

    /// The probability that one row is positive.
    ///
    /// # Errors
    ///
    /// As for [`scores`](Self::scores).
    pub fn probability<'x, F: Float>(&self, row: impl Into<Row<'x, F>>) -> Result<f64>
    where
        M: Classifier<F>,
        T: Transform<F>,
    {
        let scores = self
            .schema
            .serve_row(row.into(), |x| self.model.row_scores(&x))?;
        self.policy.probability(scores[self.policy.positive])
    }

    /// Whether to flag one row.
    ///
    /// # Errors
    ///
    /// As for [`decide`](Self::decide).
    pub fn flags<'x, F: Float>(&self, row: impl Into<Row<'x, F>>) -> Result<bool>
    where
        M: Classifier<F>,
        T: Transform<F>,
    {
        self.schema
            .serve_row(row.into(), |x| match self.column_costs {
                Some(_) => Ok(self.decide_matched(&x)?[0]),
                None => self
                    .policy
                    .flags(self.model.row_scores(&x)?[self.policy.positive]),
            })
    }

    /// The model's raw score for each row, before any calibration or correction. Scores rank the
    /// rows as the [probabilities](Self::probabilities) do, and do not depend on the prevalence.
    ///
    /// # Errors
    ///
    /// If `x` lacks a column of the training table or has a cell of the wrong kind, or is an array
    /// with another number of columns. If the preparation or the model fails, or the model returns
    /// anything but probabilities.
    pub fn scores<'x, F: Float>(&self, x: impl Into<Features<'x, F>>) -> Result<Array1<f64>>
    where
        M: Classifier<F>,
        T: Transform<F>,
    {
        self.schema.serve(x.into(), |x| self.score_matched(&x))
    }

    fn score_matched<F: Float>(&self, x: &Features<'_, F>) -> Result<Array1<f64>>
    where
        M: Classifier<F>,
        T: Transform<F>,
    {
        Ok(self
            .model
            .scores(x, 2)?
            .column(self.policy.positive)
            .to_owned())
    }

    fn decide_matched<F: Float>(&self, x: &Features<'_, F>) -> Result<Array1<bool>>
    where
        M: Classifier<F>,
        T: Transform<F>,
    {
        let scores = self.score_matched(x)?;
        match &self.column_costs {
            Some(costs) => Ok(costs
                .of_rows(x)?
                .decide(&self.policy.probabilities(&scores)?)),
            None => self.policy.decide(&scores),
        }
    }

    /// Returns what each error costs on each row of `x`, under the fitted [`rule`](Self::rule).
    ///
    /// Use it to [measure the cost](RowCosts::realized_cost) of the decisions once the labels are
    /// known, or to [flag only as many rows](RowCosts::select) as can be reviewed.
    /// [`ColumnCosts`](crate::pipeline::ColumnCosts) has an example.
    ///
    /// # Errors
    ///
    /// If the rule is a guarantee, the columns of `x` do not match the training columns, or a cost
    /// depends on a cell that is missing or negative.
    pub fn row_costs<'x, F: Float>(&self, x: impl Into<Features<'x, F>>) -> Result<RowCosts> {
        let costs = self.schema.serve(x.into(), |x| match self.rule() {
            Rule::ColumnCosts(costs) => Ok(costs.of_rows(&x)?.0),
            Rule::Costs(costs) => {
                let costs = [costs.false_positive(), costs.false_negative()];
                memory::filled("the costs", x.nrows(), costs)
            }
            Rule::Guarantee(_) => {
                let expected = "`BinaryCosts` or `ColumnCosts`, as a guarantee has no costs";
                Err(Error::parameter(
                    "rule",
                    format_args!("a guarantee"),
                    expected,
                ))
            }
        })?;
        let costs = ndarray::aview2(&costs);
        RowCosts::new(
            FalsePositive(costs.column(0)),
            FalseNegative(costs.column(1)),
        )
    }

    /// The decision rule.
    pub fn rule(&self) -> Rule {
        self.column_costs
            .map_or_else(|| self.policy.rule(), Rule::from)
    }

    /// The lowest [score](Self::scores) that is flagged, as for
    /// [`Policy::threshold`](crate::pipeline::Policy::threshold). `None` if the costs depend on a
    /// column, since each row then has its own threshold.
    pub fn threshold(&self) -> Option<f64> {
        self.policy
            .threshold()
            .filter(|_| self.column_costs.is_none())
    }

    /// Returns an [`Adaptive`] that starts from this threshold, and takes this model's
    /// [scores](Self::scores).
    ///
    /// # Errors
    ///
    /// If the costs depend on a column, and as for [`Adaptive::new`].
    pub fn adaptive(&self) -> Result<Adaptive<L>> {
        if self.column_costs.is_some() {
            let expected = "one with the same threshold for every row";
            return Err(Error::parameter(
                "rule",
                format_args!("costs by a column"),
                expected,
            ));
        }
        Adaptive::new(self.policy.clone())
    }

    /// Returns a new drift monitor, to pass to [`observe`](Self::observe). For a table it also
    /// [names the columns that changed](Status::changed_columns).
    ///
    /// A monitor compares new scores with those of held-out rows. With a guarantee, it monitors the
    /// served model. With costs, the served model was trained on every row, so the fit also keeps
    /// the last fold's model, and the monitor uses that model's scores. The result is `None` if
    /// there are no held-out scores to compare with, as with costs and `calibrate(false)`, or if
    /// they take fewer than three values.
    ///
    /// [`Monitor::update`] returns an error for this monitor, since it could not tell calibrated
    /// probabilities from scores. On drift, the monitor falls back on the
    /// [prevalence](Self::prevalence) at the time of this call.
    pub fn monitor(&self) -> Option<Monitor<L>> {
        let prevalence = self.policy.prevalence();
        (self.monitor.as_ref()).map(|monitor| monitor.for_fitted(prevalence))
    }

    /// Adds the rows `x` to a [`monitor`](Self::monitor) of this pipeline, and returns its status.
    ///
    /// # Errors
    ///
    /// As for [`scores`](Self::scores).
    pub fn observe<'x, F: Float>(
        &self,
        monitor: &mut Monitor<L>,
        x: impl Into<Features<'x, F>>,
    ) -> Result<Status>
    where
        M: Classifier<F>,
        T: Transform<F>,
    {
        self.schema.serve(x.into(), |x| {
            let watched = self.watched.as_ref().unwrap_or(&self.model);
            let scores = watched.scores(&x, 2)?;
            x.dense()
                .into_iter()
                .for_each(|cells| monitor.add_cells(cells, &self.schema));
            monitor.add(scores.column(self.policy.positive))
        })
    }
}
