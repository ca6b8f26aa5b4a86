//! Serving any number of classes.

use ndarray::{Array1, Array2};

use super::Fitted;
use crate::data::{Features, Row};
use crate::pipeline::{Classifier, MulticlassPolicy, Transform, model};
use crate::{Float, Label, Result};

/// What [`Pipeline::fit`](crate::pipeline::Pipeline::fit) gives: a [`Fitted`] for any number of
/// classes `L`, which chooses among the actions `A`.
pub type MulticlassFitted<L, A, M, T = ()> = Fitted<L, M, T, MulticlassPolicy<L, A>>;

impl<L: Label, A: Label, M, T> MulticlassFitted<L, A, M, T> {
    /// For each row, the probability of each of the [classes](Self::classes).
    ///
    /// # Errors
    ///
    /// As for the scores of two classes.
    pub fn probabilities<'x, F: Float>(&self, x: impl Into<Features<'x, F>>) -> Result<Array2<f64>>
    where
        M: Classifier<F>,
        T: Transform<F>,
    {
        self.policy.probabilities(&self.scores(x)?)
    }

    /// For each row, the action of least expected cost.
    ///
    /// # Errors
    ///
    /// As for the scores of two classes.
    pub fn decide<'x, F: Float>(&self, x: impl Into<Features<'x, F>>) -> Result<Array1<A>>
    where
        M: Classifier<F>,
        T: Transform<F>,
    {
        self.policy.decide(&self.scores(x)?)
    }

    /// For one row, the probability of each of the [classes](Self::classes).
    ///
    /// # Errors
    ///
    /// As for the scores of two classes.
    pub fn probability<'x, F: Float>(&self, row: impl Into<Row<'x, F>>) -> Result<Array1<f64>>
    where
        M: Classifier<F>,
        T: Transform<F>,
    {
        let scores = self
            .schema
            .serve_row(row.into(), |x| self.score_matched(&x))?;
        Ok(self.policy.probabilities(&scores)?.into_flat())
    }

    /// For one row, the action of least expected cost.
    ///
    /// # Errors
    ///
    /// As for the scores of two classes.
    pub fn action<'x, F: Float>(&self, row: impl Into<Row<'x, F>>) -> Result<A>
    where
        M: Classifier<F>,
        T: Transform<F>,
    {
        let scores = self
            .schema
            .serve_row(row.into(), |x| self.score_matched(&x))?;
        Ok(self.policy.decide(&scores)?[0].clone())
    }

    /// What the model itself says about each row and each of the [classes](Self::classes).
    ///
    /// # Errors
    ///
    /// As for the scores of two classes.
    pub fn scores<'x, F: Float>(&self, x: impl Into<Features<'x, F>>) -> Result<Array2<f64>>
    where
        M: Classifier<F>,
        T: Transform<F>,
    {
        self.schema.serve(x.into(), |x| self.score_matched(&x))
    }

    fn score_matched<F: Float>(&self, x: &Features<'_, F>) -> Result<Array2<f64>>
    where
        M: Classifier<F>,
        T: Transform<F>,
    {
        let classes = self.policy.classes();
        Ok(model::in_order_of(
            classes,
            self.model.scores(x, classes.len())?,
        ))
    }
}
