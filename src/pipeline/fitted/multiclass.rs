//! Serving any number of classes.

use ndarray::{Array1, Array2};

use super::Fitted;
use crate::data::{Features, Row};
use crate::pipeline::{Classifier, MulticlassPolicy, Transform, model};
use crate::{Float, Label, Result};

/// A [`Fitted`] for any number of classes `L`, which chooses among the actions `A`.
/// [`Pipeline::fit`](crate::pipeline::Pipeline::fit) returns it.
///
/// To follow label shift, give its probabilities on new rows to
/// [`MaximumLikelihood`](crate::prevalence::MaximumLikelihood), and the estimate to
/// [`set_prevalence`](Fitted::set_prevalence). [`MixtureTest`](crate::prevalence::MixtureTest)
/// checks for other drift.
pub type MulticlassFitted<L, A, M, T = ()> = Fitted<L, M, T, MulticlassPolicy<L, A>>;

impl<L: Label, A: Label, M, T> MulticlassFitted<L, A, M, T> {
    /// For each row, the probability of each of the [classes](Self::classes).
    ///
    /// # Errors
    ///
    /// As for [`Fitted::scores`] with two classes.
    pub fn probabilities<'x, F: Float>(&self, x: impl Into<Features<'x, F>>) -> Result<Array2<f64>>
    where
        M: Classifier<F>,
        T: Transform<F>,
    {
        self.policy.probabilities(&self.scores(x)?)
    }

    /// For each row, the class that a [recall floor](crate::pipeline::RecallFloors) requires, or
    /// else the action of least expected cost.
    ///
    /// # Errors
    ///
    /// As for [`Fitted::scores`] with two classes.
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
    /// As for [`Fitted::scores`] with two classes.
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

    /// As [`decide`](Self::decide), for one row.
    ///
    /// # Errors
    ///
    /// As for [`Fitted::scores`] with two classes.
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

    /// The model's raw score for each row and each of the [classes](Self::classes).
    ///
    /// # Errors
    ///
    /// As for [`Fitted::scores`] with two classes.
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
